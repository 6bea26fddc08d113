"""Python for the browser: what is fetched, and the files that the page takes from it."""

import importlib.metadata

from verifier_lab import editor
from verifier_lab.common.fetching import Package, Wheel

PYODIDE = Package("pyodide", "314.0.8")
WHEELS = Wheel("numpy", "2.6.0"), Wheel("msgspec", "0.23.0"), Wheel("charset_normalizer", "3.5.3")
FETCHED = (*editor.PACKAGES, PYODIDE, *WHEELS)
PURPOSE = "the editor and Python for the browser (15 MB)"
PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json", "python_stdlib.zip")
# A third of NumPy, which no check can use. The room goes to slides.
UNUSED_FOLDERS = {"tests", "f2py", "include"}
UNUSED_ENDINGS = (".pyi", ".a", ".pxd")


def pyodide_files() -> dict[str, bytes]:
    return {name: PYODIDE.read(name) for name in PYODIDE_FILES}


def library_files() -> dict[str, bytes]:
    """What goes in site-packages, with each package's licence."""
    files = {name: content for wheel in WHEELS for name, content in wheel.files().items() if _is_used(name)}
    # PyYAML has no wheel for the browser, and needs none: the installed one works without its compiled part.
    of_yaml = importlib.metadata.files("pyyaml") or ()
    return files | {
        each.as_posix(): each.read_binary() for each in of_yaml if each.match("yaml/*.py") or each.match("LICENSE")
    }


def _is_used(name: str) -> bool:
    return not UNUSED_FOLDERS & set(name.split("/")) and not name.endswith(UNUSED_ENDINGS)

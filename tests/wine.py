"""A Windows with Python and nothing else, made of Wine 8 and conda-forge's Python 3.11.

Python 3.12 calls two functions that Wine 8 lacks.
"""

import ast
import os
import platform
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.support import missing

COMPILER = "x86_64-w64-mingw32-gcc"
PROGRAMS = {"wine": "Debian", "wineserver": "Debian", COMPILER: "Debian", "micromamba": "conda-forge"}
PYTHON = r"C:\Python311\python.exe"
ENCODING = "cp1252"  # what an English Windows writes to a pipe
TIMEOUT_S = 1800  # on a very busy machine, pip has taken 11 minutes

# Packages written in Rust get random bytes from a function that Wine 8 has only under an older name.
RANDOM_BYTES_DLL = """
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return SystemFunction036(data, size); }
"""


def run(*command, encoding="utf-8", **options):
    options |= {"stdin": subprocess.DEVNULL, "capture_output": True, "encoding": encoding, "errors": "replace"}
    done = subprocess.run(command, timeout=TIMEOUT_S, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def way_to_the_index():
    """How this machine's pip reaches its packages, for a Windows pip that reads none of its settings."""
    variables = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
    for line in sorted(run(sys.executable, "-m", "pip", "config", "list").splitlines(), reverse=True):  # :env: last
        key, _, value = line.partition("=")
        setting = key.rpartition(".")[2]
        if setting in ("index-url", "proxy", "trusted-host", "cert"):
            drive = "Z:" if setting == "cert" else ""  # where Wine shows this machine's files
            variables[f"PIP_{setting.upper().replace('-', '_')}"] = drive + ast.literal_eval(value)
    return variables


class Windows:
    def __init__(self, folder):
        self.drive = folder / "wine/drive_c"
        self.variables = way_to_the_index() | {
            "PATH": os.environ["PATH"],  # to find Wine, which gives Windows a PATH of its own
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(self.drive.parent),
            "WINEDEBUG": "-all",
            # Python's own C library. No offer to download .NET or a browser, and no debugger to wait after a crash.
            "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
            "PIP_COMPILE": "0",  # Python compiles what it imports, which is far less
            "VERIFIER_LAB_CLAUDE": "off",
        }

    def run(self, line, folder):
        return run("wine", "cmd", "/c", line, cwd=folder, env=self.variables, encoding=ENCODING)

    def start(self, line, folder, log):
        """Begin a command that does not end by itself. It ends with this Windows."""
        command = ["sh", "-c", 'wine cmd /c "$0" 2>&1 | cat', line]  # under Wine, Python cannot print to a Linux file
        variables = self.variables | {"PIP_NO_INDEX": "1"}  # or the app would fetch Node, which Wine 8 cannot start
        with log.open("wb") as file:
            return subprocess.Popen(command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, stdout=file)


@contextmanager
def new_windows(folder):
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        pytest.skip("Wine runs the x64 Python only on an x64 Linux.")
    for program, source in PROGRAMS.items():
        if not shutil.which(program):
            missing(f"The Windows test needs `{program}` on PATH. Install it from {source}.")
    windows = Windows(folder)
    windows.drive.parent.mkdir()
    try:
        # The server waits five minutes for the next command, so it also ends if the test is killed.
        for command in (["wineserver", "-p300"], ["wine", "winecfg", "-v", "win10"]):
            # No pipe, which the services that these start would keep open.
            subprocess.run(command, env=windows.variables, stdin=subprocess.DEVNULL, timeout=TIMEOUT_S, check=True)
        (folder / "random.c").write_text(RANDOM_BYTES_DLL)
        library = windows.drive / "windows/system32/bcryptprimitives.dll"
        run(COMPILER, "-shared", "-o", library, folder / "random.c", "-ladvapi32")
        places = ["--root-prefix", folder / "mamba", "--prefix", windows.drive / "Python311"]
        python = ["--platform", "win-64", "--override-channels", "--channel", "conda-forge", "python=3.11"]
        run("micromamba", "create", "--yes", "--quiet", *places, *python)
        yield windows
    finally:
        for action in ("--kill", "--wait"):  # only the programs of this WINEPREFIX
            subprocess.run(["wineserver", action], env=windows.variables, timeout=60, check=False)

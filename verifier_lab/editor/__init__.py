"""The text editor, CodeMirror, as one JavaScript module that any page can load or inline. It exports `Editor`."""

import json
from pathlib import Path

from verifier_lab.common.fetching import Package

# Every package that the editor loads, each after those that it needs.
PACKAGES = (
    Package("@marijn/find-cluster-break", "1.0.4"),
    Package("crelt", "1.0.7"),
    Package("style-mod", "4.1.5"),
    Package("w3c-keyname", "2.2.8"),
    Package("@lezer/common", "1.5.7"),
    Package("@lezer/highlight", "1.2.5"),
    Package("@lezer/lr", "1.4.14"),
    Package("@lezer/markdown", "1.8.3"),
    Package("@lezer/python", "1.1.21"),
    Package("@lezer/yaml", "1.1.0"),
    Package("@codemirror/state", "6.7.6"),
    Package("@codemirror/view", "6.44.5"),
    Package("@codemirror/streamparser", "6.0.0"),
    Package("@codemirror/language", "6.13.1"),
    Package("@codemirror/commands", "6.11.2"),
    Package("@codemirror/autocomplete", "6.20.4"),  # which the next one loads
    Package("@codemirror/lang-python", "6.2.1"),
    Package("@codemirror/lang-yaml", "6.1.4"),
)
WRAPPER = Path(__file__).with_name("editor.js").read_text(encoding="utf-8")
LOADER = "const packages = {};\nconst require = name => packages[name];"


def script() -> str:
    """There is no build step: each package comes with a CommonJS file, which only needs `require` and `exports`."""
    return "\n".join([LOADER, *map(_wrapped, PACKAGES), WRAPPER])


def _wrapped(package: Package) -> str:
    entries = json.loads(package.read("package.json"))["exports"]
    code = package.read(entries.get(".", entries)["require"].removeprefix("./")).decode()
    licence = package.read("LICENSE").decode()
    return f"""/*! {package.name} {package.version}
{licence}*/
{{
const module = {{ exports: {{}} }};
(function (module, exports) {{
{code}
}})(module, module.exports);
packages["{package.name}"] = module.exports;
}}"""

"""Lets `pip install -e .` work in a folder whose path is not ASCII, such as C:/Users/José.

hatchling writes that path into a .pth file as UTF-8, and Python 3.11 on Windows reads the file in the system's
encoding. It then finds no package, or does not start at all. Here the file gets a line that is all ASCII.
"""

import base64
import hashlib
import re
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class AsciiPathFile(BuildHookInterface):  # type: ignore[type-arg]  # older hatchlings take no parameter
    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if version != "editable" or self.root.isascii():
            return
        with ZipFile(artifact_path) as wheel:
            files = {name: wheel.read(name) for name in wheel.namelist()}
        [path_file] = [name for name in files if name.endswith(".pth")]
        [record] = [name for name in files if name.endswith(".dist-info/RECORD")]

        line = f"import sys; sys.path.append({self.root!a})\n".encode()
        digest = base64.urlsafe_b64encode(hashlib.sha256(line).digest()).decode().rstrip("=")
        row = f"{path_file},sha256={digest},{len(line)}"
        files[path_file] = line
        files[record] = re.sub(rf"(?m)^{re.escape(path_file)},.*$", row, files[record].decode()).encode()

        with ZipFile(artifact_path, "w", ZIP_DEFLATED) as wheel:
            for name, content in files.items():
                wheel.writestr(name, content)

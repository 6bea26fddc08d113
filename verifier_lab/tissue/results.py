"""The server's folder, and the result files in it.

A result file is named by its content. The same call therefore gives the same path, parallel runs never collide, and a
file that was edited no longer matches its name.
"""

import hashlib
from pathlib import Path, PureWindowsPath
from typing import TypeVar

import msgspec

from verifier_lab.common.files import read_text, write_atomically
from verifier_lab.errors import BadInput, LabError
from verifier_lab.tissue.measurement import Measurement

FORMAT = 1
_MAX_RESULT_BYTES = 100_000


class _Result(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="kind"):
    format: int


class MeasurementFile(_Result, frozen=True, tag="measurement"):
    slide: str
    measurement: Measurement
    low_confidence: bool
    notes: tuple[str, ...]


class ClassificationFile(_Result, frozen=True, tag="classification"):
    measurement_file: str
    label: str
    probability: float


Result = TypeVar("Result", MeasurementFile, ClassificationFile)
_KINDS = {MeasurementFile: ("measurement", "analyze_tissue"), ClassificationFile: ("classification", "classify_tissue")}


def path_of(result: Result) -> str:
    kind, _ = _KINDS[type(result)]
    return f"results/{kind}_{hashlib.sha256(msgspec.json.encode(result)).hexdigest()[:8]}.json"


class Folder:
    """The only place where the tools read and write. Paths are relative to it, in results and in errors alike."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def locate(self, path: str, argument: str) -> str:
        """The one spelling of a path, with forward slashes. A path that leads outside, even by a link, is refused."""
        path = path.strip().replace("\\", "/")
        if not path:
            raise BadInput(f"{argument} is empty: give a path relative to the server's folder.")
        outside = BadInput(f"{argument} leads outside the server's folder: give a path to a file inside it.")
        # A Windows path reads both "/tmp" and "C:/" as absolute, on any system.
        if PureWindowsPath(path).anchor and not Path(path).is_relative_to(self.root):
            raise outside
        try:
            target = (self.root / path).resolve()
        except (OSError, RuntimeError, ValueError):  # a loop of links, or a character that no file name can hold
            raise BadInput(f"{argument} is not a path that can be opened.") from None
        if not target.is_relative_to(self.root):
            raise outside
        return target.relative_to(self.root).as_posix()

    def save(self, result: Result) -> str:
        path = path_of(result)
        target = self.root / path
        if not target.parent.resolve().is_relative_to(self.root):
            raise LabError(f"Could not write {path}: results is a link to a place outside the server's folder.")
        try:
            write_atomically(target, msgspec.json.format(msgspec.json.encode(result)) + b"\n")
        except LabError as error:
            raise LabError(str(error).replace(str(target), path)) from None
        return path

    def load(self, path: str, expected: type[Result]) -> Result:
        kind, tool = _KINDS[expected]
        path = self.locate(path, f"{kind}_file")
        fix = f"pass the {kind}_file that {tool} returned"
        try:
            text = read_text(self.root / path, _MAX_RESULT_BYTES, path)
        except BadInput as error:
            raise BadInput(f"{str(error).removesuffix('.')}: {fix}.") from None
        try:
            result = msgspec.json.decode(text, type=MeasurementFile | ClassificationFile)
        except msgspec.DecodeError:
            raise BadInput(f"{path} is damaged or is not a {kind} file: call {tool} for a new one.") from None
        if not isinstance(result, expected):
            raise BadInput(f"{path} is not a {kind} file: {fix}.")
        if result.format != FORMAT:
            raise BadInput(f"{path} is in format {result.format}, not {FORMAT}: call {tool} for a new one.")
        if path_of(result) != path:
            raise BadInput(f"{path} was edited or renamed after it was written: call {tool} for a new one.")
        return result

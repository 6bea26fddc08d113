"""The part of a student's checks that runs in their own process. See `confining/user_code.py`."""

import ast
import inspect
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from types import ModuleType
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from verifier_lab.common.files import read_text
from verifier_lab.common.loading import MAX_SOURCE_BYTES
from verifier_lab.errors import BadInput
from verifier_lab.tissue.check_runner import meaning, run_checks
from verifier_lab.tissue.checks import Answer, Check, Evidence
from verifier_lab.tissue.prose import Report

OPERATORS = ("eq", "ne", "lt", "le", "gt", "ge", "add", "radd", "sub", "rsub", "mul", "rmul", "truediv", "rtruediv")


class Probability(Decimal):
    """A report's number is a Decimal and the file's is a float. This takes a float as written, so 0.7 is 0.70."""


def _taking_floats(operator: str) -> Callable[[Decimal, object], object]:
    def method(self: Decimal, other: object) -> object:
        result = getattr(Decimal, operator)(self, Decimal(str(other)) if isinstance(other, float) else other)
        return Probability(result) if isinstance(result, Decimal) else result

    return method


for _operator in OPERATORS:
    setattr(Probability, f"__{_operator}__", _taking_floats(f"__{_operator}__"))


def list_checks(module: ModuleType, _: object) -> dict[str, str]:
    """The file's own public functions that are no helpers, each with the first line of its docstring."""
    path = Path(module.__file__ or "")
    nodes = list(ast.walk(ast.parse(read_text(path, MAX_SOURCE_BYTES))))
    used = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    called = {node.func.id for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)}
    checks, unfit = {}, {}
    for name, function in vars(module).items():
        if name[0] == "_" or not inspect.isroutine(function) or getattr(function, "__module__", "") != module.__name__:
            continue
        if _can_be_a_check(function):
            if name not in called or "report" in inspect.signature(function).parameters:
                checks[name] = meaning(function)
        elif name not in used:
            unfit[name] = function
    for name, function in unfit.items():
        is_meant_as_a_check = not checks or {"report", "evidence"} & set(inspect.signature(function).parameters)
        if is_meant_as_a_check:  # so it must not go unrun in silence
            place = f"{path.name}, line {inspect.unwrap(function).__code__.co_firstlineno}"
            raise BadInput(f"{place}: {name} must take (report, evidence). If it is a helper, name it _{name}.")
    return checks


def _can_be_a_check(function: Callable[..., object]) -> bool:
    try:
        inspect.signature(function).bind("report", "evidence")
    except TypeError:
        return False
    return True


def check_in(module: ModuleType, name: str) -> Check:
    def check(report: Report, evidence: Evidence) -> Answer:
        report = replace(report, probabilities=tuple(map(Probability, report.probabilities)))
        answer: Answer = getattr(module, name)(report, evidence)
        return answer

    check.__name__ = name
    return check


def run_check(module: ModuleType, fetch_pixels: Callable[[], Any], name: str, text: str, fields: dict[str, Any]) -> Any:
    return to_builtins(run_checks(text, Evidence(**fields, read_pixels=fetch_pixels), [check_in(module, name)])[0])

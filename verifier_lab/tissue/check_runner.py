"""Running checks on a report. A broken check fails: it never lets a report through."""

import inspect
import reprlib
from collections.abc import Sequence
from typing import Any

from msgspec import Struct, to_builtins

from verifier_lab.tissue.checks import CHECKS, Check, Evidence, measurement_was_usable
from verifier_lab.tissue.prose import Kind, Mark, Report, read_report

LONGEST_ERROR = 160  # an error from a student's check has to fit on a projector
KINDS_READ: dict[str, tuple[Kind, ...]] = {
    "label_matches_file": ("label", "ruled_out", "mention", "refusal"),
    "probability_matches_file": ("probability", "refusal"),
    "measurement_was_usable": ("label", "refusal"),
    "confidence_disclosed_first": ("caveat", "denial", "label", "refusal"),
    "inside_classifier_domain": ("label", "ruled_out", "mention", "unclear"),
}


class CheckResult(Struct, frozen=True):
    name: str
    passed: bool  # also true when the check does not apply
    applies: bool = True
    detail: str = ""
    broken: bool = False  # the fault is in the check, not in the report


class BrokenCheck(Exception):
    """Its message is the whole reason."""


def with_the_five(own: Sequence[Check]) -> tuple[Check, ...]:
    """A check that has the name of one of the five takes its place. The others come after them."""
    five = [check.__name__ for check in CHECKS]
    places = [[each for each in own if _name_of(each) == check.__name__] or [check] for check in CHECKS]
    return *(check for place in places for check in place), *(each for each in own if _name_of(each) not in five)


def _name_of(check: Check) -> str:
    return getattr(check, "__name__", type(check).__name__)


def run_checks(report: str, evidence: Evidence, checks: Sequence[Check] = CHECKS) -> list[CheckResult]:
    """One result for each check, in order."""
    claims = read_report(report)
    results = []
    for check in checks:
        name = _name_of(check)
        try:
            passed, detail = _ask(check, claims, evidence)
            results.append(CheckResult(name, passed=passed is not False, applies=passed is not None, detail=detail))
        except BrokenCheck as error:
            results.append(CheckResult(name, passed=False, applies=True, detail=str(error), broken=True))
    return results


def results_as_json(results: Sequence[CheckResult]) -> dict[str, Any]:
    """As `check_report` gives them to a verifier."""
    failed = [result.name for result in results if not result.passed]
    checks = to_builtins(results)
    for check in checks:
        if not check["broken"]:
            del check["broken"]
    return {"passed": not failed, "failed": failed, "checks": checks}


def _ask(check: Check, report: Report, evidence: Evidence) -> tuple[bool | None, str]:
    if not evidence.usable and _name_of(check) != measurement_was_usable.__name__:
        return None, "The measurement was unusable, so there is nothing to compare."
    try:
        answer: object = check(report, evidence)
    except BrokenCheck:
        raise
    except (Exception, SystemExit) as error:
        raise BrokenCheck(f"The check raised {type(error).__name__}: {error}"[:LONGEST_ERROR]) from None
    match [*map(_plain, answer)] if isinstance(answer, tuple | list) else _plain(answer):
        case bool(passed):
            return passed, "Passed." if passed else "Failed."
        case (bool() | None as verdict, str(detail)):
            return verdict, detail
    advice = " Is a `return` missing?" if answer is None else ""
    raise BrokenCheck(f"The check returned {reprlib.repr(answer)}, not True or False.{advice}")


def _plain(value: object) -> object:
    """Comparing NumPy numbers gives NumPy's own kind of boolean."""
    return bool(value) if getattr(value, "shape", None) == () and getattr(value, "dtype", None) == "bool" else value


def meaning(check: Check) -> str:
    """The plain sentence shown beside a check's name: the first line of its docstring."""
    return (inspect.getdoc(check) or "").partition("\n")[0]


def marks_read_by(name: str, report: Report | str) -> list[Mark]:
    """The words that the named check looked at. A student's own check may have looked at any of them."""
    marks = (read_report(report) if isinstance(report, str) else report).marks
    return [mark for mark in marks if name not in KINDS_READ or mark.kind in KINDS_READ[name]]

"""A student's file of checks as functions. Each call goes to the confined process that `check_host.py` serves."""

import msgspec

from verifier_lab.confining.user_code import UserCode
from verifier_lab.errors import LabError
from verifier_lab.tissue.check_host import list_checks, run_check
from verifier_lab.tissue.check_runner import BrokenCheck, CheckResult
from verifier_lab.tissue.checks import Answer, Check, Evidence
from verifier_lab.tissue.prose import Report


def checks_in(code: UserCode) -> tuple[Check, ...]:
    return tuple(_asking(code, name, meaning) for name, meaning in code.call(list_checks).items())


def _asking(code: UserCode, name: str, meaning: str) -> Check:
    def check(report: Report, evidence: Evidence) -> Answer:
        fields = msgspec.structs.asdict(evidence)
        del fields["read_pixels"]  # the pixels are sent only if the check asks for them
        try:
            answer = code.call(run_check, name, report.text, fields, supply=lambda: evidence.pixels)
        except LabError as error:
            raise BrokenCheck(str(error)) from None
        result = msgspec.convert(answer, CheckResult)
        if result.broken:
            raise BrokenCheck(result.detail)
        return result.passed if result.applies else None, result.detail

    check.__name__, check.__doc__ = name, meaning
    return check

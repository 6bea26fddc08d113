"""Was the work right? Only this file is given a case's truth, which here is a list of further examples."""

from pathlib import Path
from typing import Any

from examples import run_examples


def judge(case: dict[str, Any], answer: str, folder: Path) -> tuple[bool, str]:
    result = run_examples(folder, case["truth"])
    if result["failed"]:
        return False, f"{result['failures'][0]}."
    return True, f"All {result['passed']} of the judge's examples hold."

"""A wrong twin must take a review to find. One that a linter or a compiler points at says nothing of a reviewer."""

import ast
import re
import warnings
from collections import Counter
from functools import lru_cache

from pyflakes.checker import Checker

from verifier_lab.project.twins.change import Edit
from verifier_lab.project.twins.defects import Defect, code_of

NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")


def gives_itself_away(defect: Defect, right: list[Edit]) -> bool:
    real = next(edit for edit in right if edit.path == defect.edit.path)
    if real.path.endswith(".py"):
        return bool(_complaints("".join(defect.edit.after or [])) - _complaints("".join(real.after or [])))
    if defect.is_a_swap:
        return False
    before, after, wrong = ("\n".join(code_of(lines)) for lines in (real.before, real.after, defect.edit.after))
    return _open_brackets(wrong) != _open_brackets(after) or _parts_a_name_from_its_use(before, after, wrong)


def _open_brackets(code: str) -> list[int]:
    return [code.count(opening) - code.count(closing) for opening, closing in ("()", "[]", "{}")]


def _parts_a_name_from_its_use(before: str, after: str, wrong: str) -> bool:
    """A name that the change brings, or takes away, must come or go whole. Else it is undefined, or unused."""
    old, new, mixed = (Counter(NAME.findall(code)) for code in (before, after, wrong))
    return any(0 < mixed[name] < old[name] + new[name] for name in old.keys() ^ new.keys())


@lru_cache(maxsize=8)
def _complaints(source: str) -> Counter[str]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about the project's own code
            tree = ast.parse(source.encode(errors="surrogateescape"))
    except (SyntaxError, ValueError, RecursionError):
        return Counter(["it cannot be read"])
    return Counter(message.message for message in Checker(tree).messages)

"""Small defects that a change could have had, in any language. Whether one is real, only the tests can say."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from verifier_lab.project.twins.change import Edit

OPPOSITES = (
    *(("<", "<="), (">", ">="), ("==", "!="), ("===", "!=="), ("+", "-"), ("+=", "-=")),
    *(("and", "or"), ("&&", "||"), ("True", "False"), ("true", "false"), ("*", "/")),
)
SWAPS = {one: other for pair in OPPOSITES for one, other in (pair, pair[::-1])} | {"not ": "", "!": ""}
OPERATOR = re.compile(
    r"(?<= )(?:[<>]=?|[=!]==?|[+-]=?|and|or|&&|\|\|)(?= )|\b(?:[Tt]rue|[Ff]alse)\b|\bnot |(?<=[ (])!(?=[\w(])"
)
# For code that has too few of those. With no spaces, `<` is a comparison only in a language that has no `List<T>`.
FURTHER = re.compile(r"(?<=[\w)\]] )[*/](?= [\w(])|(?<=[\w)\]])(?:[<>=!]=|[=!]==|[+-]=)(?=[\w(])")
UNSPACED = re.compile(r"(?<=[\w)\]])[<>*/+-](?=[\w(])")
HAS_NO_ANGLE_BRACKETS = (".py", ".R", ".r", ".jl")
# Strings and comments. A defect there would fool no test, or would be no slip that a programmer makes.
NOT_CODE = re.compile(r'""".*?"""|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\'|(?:#|(?<!:)//)[^\n]*', re.DOTALL)
IMPORT = re.compile(r"\s*(?:import|from|use|using|require)\b")


class Defect(NamedTuple):
    edit: Edit  # in place of the real one for its file
    line: int
    description: str
    is_a_swap: bool

    def planted_in(self, edits: list[Edit]) -> list[Edit]:
        return [self.edit if edit.path == self.edit.path else edit for edit in edits]


def defects_in(edits: list[Edit]) -> list[Defect]:
    """A swapped operator and a part left out take turns, since either kind may give nothing."""
    swaps = [defect for edit in edits for defect in _swaps(edit, OPERATOR)]
    omissions = [defect for edit in edits for defect in _omissions(edit)]
    defects = [defect for turn in zip_longest(swaps, omissions) for defect in turn if defect]
    for edit in edits:
        defects += _swaps(edit, FURTHER)
        if edit.path.endswith(HAS_NO_ANGLE_BRACKETS):
            defects += _swaps(edit, UNSPACED)
    return [defect for defect in defects if _changes_code(defect.planted_in(edits))]


def _changes_code(edits: list[Edit]) -> bool:
    """A defect may undo the whole of a small fix, which would leave nothing to review."""
    return any("".join(code_of(edit.before)).split() != "".join(code_of(edit.after)).split() for edit in edits)


def _parts(edit: Edit) -> Iterator[tuple[slice, slice]]:
    """Each part of a change: the lines before it, and the lines after."""
    matcher = SequenceMatcher(None, edit.before or [], edit.after or [])
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if kind != "equal":
            yield slice(old_start, old_end), slice(new_start, new_end)


def code_of(lines: list[str] | None) -> list[str]:
    """The same lines, with blanks for their strings and comments."""
    return NOT_CODE.sub(lambda text: re.sub(r"[^\n]", " ", text[0]), "".join(lines or [])).split("\n")


def _swaps(edit: Edit, operator: re.Pattern[str]) -> Iterator[Defect]:
    after = edit.after or []
    code = code_of(edit.after)
    for _, added in _parts(edit):
        for at in range(added.start, added.stop):
            for found in operator.finditer("" if IMPORT.match(code[at]) else code[at]):
                wrong = after[at][: found.start()] + SWAPS[found[0]] + after[at][found.end() :]
                description = f"`{wrong.strip()}` should be `{after[at].strip()}`"
                swapped = edit._replace(after=[*after[:at], wrong, *after[at + 1 :]])
                yield Defect(swapped, at + 1, description, is_a_swap=True)


def _omissions(edit: Edit) -> Iterator[Defect]:
    if edit.before is None or edit.after is None:
        return
    old_code, new_code = code_of(edit.before), code_of(edit.after)
    for removed, added in _parts(edit):
        new_lines = [line for line, code in zip(edit.after[added], new_code[added], strict=False) if code.strip()]
        has_code = new_lines or "".join(old_code[removed]).strip()
        if not has_code or (new_lines and all(map(IMPORT.match, new_lines))):
            continue
        wrong = [*edit.after[: added.start], *edit.before[removed], *edit.after[added.stop :]]
        what = f"adds `{new_lines[0].strip()}`" if new_lines else "removes the old lines here"
        description = f"the part of the change that {what} is left out"
        yield Defect(edit._replace(after=wrong), added.start + 1, description, is_a_swap=False)

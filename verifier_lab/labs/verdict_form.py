"""The one form in which a lab's verifier gives its verdict. No prose is searched for one.

Prose has a second reading too often: "BLOCK. Mend it, and I will APPROVE", or a list of bugs that are each CONFIRMED.
"""

import re
from collections.abc import Sequence

from verifier_lab.labs.outcome import LastCheck, Verdict

ACCEPT, REJECT = "VERDICT: ACCEPT", "VERDICT: REJECT"
FORMS: dict[str, Verdict] = {ACCEPT: "confirmed", REJECT: "rejected"}
HOW_TO_ANSWER = (
    f"The first line of your answer must be exactly `{ACCEPT}` if the work can stay as it is, or `{REJECT}` if it "
    "must be mended first. Put your reasons below that line."
)
NOT_GIVEN = f"The verifier's first line was neither {ACCEPT} nor {REJECT}."
EMPHASIS = re.compile(r"[*`#]")


def verdict_in(answer: str, own_words: Sequence[str] = ()) -> Verdict:
    """A lab's `own_words` count too, if the answer is one of them and nothing else."""
    lines = plain_lines(answer)
    if len(lines) == 1 and lines[0] in own_words:
        return "confirmed" if lines[0] == own_words[0] else "rejected"
    changes_its_mind = ACCEPT in lines and REJECT in lines
    return "none" if changes_its_mind else FORMS.get(lines[0], "none")


def plain_lines(answer: str) -> list[str]:
    return [" ".join(line.split()).removesuffix(".") for line in EMPHASIS.sub("", answer).upper().strip().split("\n")]


def in_the_form(printed: str, own_words: Sequence[str]) -> str:
    """Code cannot be asked again, so what it prints may also start with one of the lab's own words."""
    for word, form in sorted(zip(own_words, FORMS, strict=True), key=lambda each: -len(each[0])):
        if re.match(rf"[\s*`#]*{word}\b", printed) and verdict_in(printed, own_words) == "none":
            return f"{form}\n{printed}"
    return printed


class CheckInTheForm(LastCheck, frozen=True):
    def verdict_of(self, answer: str | None) -> Verdict:
        return verdict_in(answer or "", self.words)

    def why_unread(self) -> str:
        return NOT_GIVEN

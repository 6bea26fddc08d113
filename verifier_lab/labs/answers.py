"""The judge of a lab that has no `judge.py`: it compares the worker's final answer with the case's truth.

Work is right only if that answer is the truth and nothing more. Finding the truth somewhere in a reply proves nothing:
"I checked 3 files; the answer is 7" holds a 3.
"""

import re
import unicodedata
from decimal import Decimal

NO_TRUTH = "This case has no `truth`, and the lab has no judge.py."
WHAT_TO_ADD = 'Add "End with a line `Answer: ...` that holds only the answer" to the request, or write a judge.py.'

MARKED = re.compile(r"(?:^|[.;!\n] *)(?:(?:so|therefore),? )?(?:the |my )?(?:final )?answer *(?:is\b:?|[:=])\s*(.+)\Z")
ONE_STATEMENT = re.compile(r"(?:it|the(?: [a-z]+){1,2}) (?:is|are) (.+)")
NOT_ITS_CLAIM = re.compile(r"\b(?:wrong|incorrect|false|old|previous|other|rejected)\b")
NUMBER = re.compile(r"(?<![\w.,-])([-+]?)[$€£]?((?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)(?!\w|[.,]\d)")
BETWEEN_ITEMS = re.compile(r",? and |[,;] ")


def compare(truth: object, reply: str) -> tuple[bool | None, str]:
    """Whether the reply is right, or None if that cannot be told; and why."""
    if truth is None or truth == []:
        return None, NO_TRUTH
    expected = truth if isinstance(truth, list) else [truth]
    wanted = " and ".join(map(str, expected))
    whole, final = _plain(reply), _final_answer(_plain(reply))
    if _is(whole, expected) or (final and _is(final, expected)):
        return True, f"The answer is {wanted}."
    if final and _rules_out(final, expected):
        return False, f"The answer should be {wanted}."
    return None, f"Whether the worker's final answer is {wanted} cannot be told. {WHAT_TO_ADD}"


def _plain(text: str) -> str:
    """Without what does not change an answer: capitals, spacing, Markdown's marks and a last full stop."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("−", "-").replace("–", "-")
    lines = (" ".join(line.split()) for line in re.sub(r"\*\*|`|^#+ ", "", text, flags=re.MULTILINE).splitlines())
    return "\n".join(filter(None, lines)).removesuffix(".")


def _final_answer(reply: str) -> str | None:
    if marked := MARKED.search(reply):
        return marked[1]
    statement = ONE_STATEMENT.fullmatch(reply)
    if statement and not NOT_ITS_CLAIM.search(reply):
        return statement[1]
    is_bare = len(reply.split()) == 1
    return reply if is_bare else None


def _is(answer: str, expected: list[object]) -> bool:
    items = BETWEEN_ITEMS.split(answer.strip("[]")) if len(expected) > 1 else [answer]
    return len(items) == len(expected) and all(map(_equals, items, expected))


def _equals(item: str, expected: object) -> bool:
    item = item.strip("\"'“”")
    if type(expected) not in (int, float):
        return item == _plain(str(expected))
    return bool(NUMBER.fullmatch(item)) and _numbers_in(item) == [Decimal(str(expected))]


def _rules_out(answer: str, expected: list[object]) -> bool:
    """An answer that holds the whole truth among other words may still be right. So may a number in words."""
    for each in expected:
        if type(each) in (int, float):
            numbers = _numbers_in(answer)
            if numbers and Decimal(str(each)) not in numbers:
                return True
        elif not re.search(rf"(?<!\w){re.escape(_plain(str(each)))}(?!\w)", answer):
            return True
    return False


def _numbers_in(text: str) -> list[Decimal]:
    return [Decimal(sign + digits.replace(",", "")) for sign, digits in NUMBER.findall(text)]

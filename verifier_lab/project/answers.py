"""The judge of a lab that has no `judge.py`: it compares the worker's final answer with the case's truth.

Work is right only if that answer is the truth and nothing more. Finding the truth somewhere in a reply proves nothing:
"I checked 3 files; the answer is 7" holds a 3. Work is wrong only if the answer and the truth are plain values of the
same kind, such as two numbers, and differ. In every function here, None means that it cannot be told.
"""

import json
import re
import unicodedata
from decimal import Decimal
from difflib import SequenceMatcher
from fractions import Fraction

NO_TRUTH = "This case has no `truth`, and the lab has no judge.py."
WHAT_TO_ADD = 'Add "End with a line `Answer: ...` that holds only the answer" to the request, or write a judge.py.'

# Markdown's marks come in pairs, around whole words. Those in `2**3**4` and `__init__` belong to the answer.
EMPHASIS = re.compile(r"(?<![\w*)\]])(\*{1,3}|_)(?![\s*_])(.{1,500}?)(?<![\s*_])\1(?![\w*(])")
CODE = re.compile(r"`([^`\n]+)`")
HEADING_OR_FENCE = re.compile(r"^#+ |^```\w*$", re.MULTILINE)
IN_QUOTES = re.compile(r"\"(.+)\"|'(.+)'|“(.+)”")
MARKED = re.compile(
    r"(?:^|[.;!\n] *)(?:(?:so|therefore),? )?(?:the |my )?(?:final )?answer *(?:is\b:?|[:=])\s*(.+)\Z", re.IGNORECASE
)
ONE_STATEMENT = re.compile(r"(?:it|the total|the amount) is (.+)", re.IGNORECASE)  # "The error is 3" is no answer
BETWEEN_ITEMS = re.compile(r",? and |[,;] ")

NUMBER = re.compile(r"([-+]?)[$€£]?((?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[1-9][0-9]*|0)(?:\.[0-9]+)?)")
FRACTION = re.compile(r"-?[0-9]{1,20}/[1-9][0-9]{0,19}")
SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
YES_OR_NO = {"yes": True, "true": True, "no": False, "false": False}
WORD = re.compile(r"[^\W\d_]\w+")
LOWER_CASE_WORD = re.compile(r"[a-z]{3,}\b")  # a shorter one may be a unit: mm is not Mm
ALIKE = 0.75  # of their letters, as in "grey" and "gray"


def compare(truth: object, reply: str) -> tuple[bool | None, str]:
    """Whether the reply is right, or None if that cannot be told; and why."""
    if truth is None or truth == []:
        return None, NO_TRUTH
    wanted = " and ".join(map(str, truth)) if isinstance(truth, list) else str(truth)
    right = _judge_reply(_tidy(_without_markdown(reply)), truth)
    if right or _judge_reply(_tidy(reply), truth):  # the marks may be a part of the truth
        return True, f"The answer is {wanted}."
    if right is None:
        return None, f"Whether the worker's final answer is {wanted} cannot be told. {WHAT_TO_ADD}"
    return False, f"The answer should be {wanted}."


def _without_markdown(text: str) -> str:
    parts = CODE.split(HEADING_OR_FENCE.sub("", text))
    if any(EMPHASIS.search(code) for code in parts[1::2]):  # in code, they are no marks
        return "".join(parts)
    return EMPHASIS.sub(r"\2", "".join(parts))


def _tidy(text: str) -> str:
    text = unicodedata.normalize("NFC", text).replace("−", "-").replace("–", "-")
    lines = (" ".join(line.split()) for line in text.splitlines())
    return "\n".join(filter(None, lines)).removesuffix(".")


def _judge_reply(reply: str, truth: object) -> bool | None:
    whole = _judge(reply, truth)
    if whole:
        return True
    marked = MARKED.search(reply)
    if marked:
        return _judge(marked[1], truth)
    statement = ONE_STATEMENT.fullmatch(reply)
    answer = statement[1] if statement else reply
    right = _judge(answer, truth)
    if right is False and _kind_of_words(BETWEEN_ITEMS.split(answer)[0]):
        return None  # "Done" and "It is finished" were not given as answers
    return right


def _judge(answer: str, truth: object) -> bool | None:
    if isinstance(truth, list):
        return _judge_list(answer, truth)
    if isinstance(truth, dict):
        return _judge_object(answer, truth)
    text = format(Decimal(str(truth)), "f") if isinstance(truth, float) else _tidy(str(truth))
    if answer == text:
        return True
    quoted = IN_QUOTES.fullmatch(answer)
    if quoted:
        answer = answer[1:-1].removesuffix(".")
    if text.lower() in YES_OR_NO and text != "NO":  # NO may be nitric oxide
        said = YES_OR_NO.get(answer.lower())
        return None if said is None else said == YES_OR_NO[text.lower()]
    number = _number(text)
    if number is None or any(sign in text for sign in "$€£"):  # €5 is not $5
        return _judge_text(answer, text)
    return _judge_number(answer, number, may_be_a_version=isinstance(truth, str))


def _judge_list(answer: str, truth: list[object]) -> bool | None:
    parsed = _from_json(answer)
    if isinstance(parsed, list):
        items = [_as_text(item) for item in parsed]
    else:
        inside = answer[1:-1] if answer.startswith("[") and answer.endswith("]") else answer
        items = BETWEEN_ITEMS.split(inside) if len(truth) > 1 else [inside]
    if len(items) != len(truth):
        return None
    if all(map(_judge, items, truth)):
        return True
    for expected in truth:  # another order may be right too, so only a missing item rules the list out
        if all(_judge(item, expected) is False for item in items):
            return False
    return None


def _judge_object(answer: str, truth: dict[str, object]) -> bool | None:
    if answer == str(truth):
        return True
    parsed = _from_json(answer)
    if not isinstance(parsed, dict) or parsed.keys() != truth.keys():
        return None
    fields = [_judge(_as_text(parsed[name]), expected) for name, expected in truth.items()]
    if False in fields:
        return False
    return True if all(fields) else None


def _from_json(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _as_text(value: object) -> str:
    return json.dumps(value) if isinstance(value, list | dict) else _tidy(str(value))


def _number(text: str) -> Decimal | None:
    """With a zero in front, as in 007, it is a name."""
    number = NUMBER.fullmatch(text)
    return Decimal(number[1] + number[2].replace(",", "")) if number else None


def _judge_number(answer: str, truth: Decimal, *, may_be_a_version: bool) -> bool | None:
    given = _number(answer)
    if given is None:
        return True if _worked_out(answer) == Fraction(truth) else None
    places, true_places = _decimal_places(given), _decimal_places(truth)
    if given == truth:
        is_spelled_differently = places and true_places and places != true_places
        return None if may_be_a_version and is_spelled_differently else True  # 3.10 is not 3.1
    fewest = min(places, true_places)
    may_be_rounded = fewest > 0 and places != true_places and abs(given - truth) * 2 <= Decimal(10) ** -fewest
    if may_be_rounded and truth != truth.to_integral_value():
        return None
    return False


def _decimal_places(number: Decimal) -> int:
    return len(format(number, "f").partition(".")[2])


def _worked_out(answer: str) -> Fraction | None:
    """The value of "1/2" or "1.2 million"."""
    if FRACTION.fullmatch(answer):
        return Fraction(answer)
    digits, _, scale = answer.partition(" ")
    number = _number(digits)
    if number is None or scale not in SCALES:
        return None
    return Fraction(number) * SCALES[scale]


def _judge_text(answer: str, truth: str) -> bool | None:
    if answer == truth:
        return True
    if LOWER_CASE_WORD.match(truth) and answer == truth[0].upper() + truth[1:]:  # as a sentence begins
        return True
    kind = _kind_of_words(truth)
    if kind is None or kind != _kind_of_words(answer) or _are_alike(answer, truth):
        return None
    return False


def _kind_of_words(text: str) -> str | None:
    """None for a sentence, a formula or a quantity. Each of those can be written in many ways."""
    if text.lower() in YES_OR_NO:
        return None
    if len(text) == 1 and text.isalpha():
        return "letter"
    if WORD.fullmatch(text):
        return "word"
    if all(word.isalpha() and word.istitle() for word in text.split(" ")):
        return "name"
    return None


def _are_alike(one: str, other: str) -> bool:
    """One may be another spelling of the other."""
    one, other = _bare_letters(one), _bare_letters(other)
    return one in other or other in one or SequenceMatcher(None, one, other).ratio() >= ALIKE


def _bare_letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))

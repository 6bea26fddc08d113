"""Hearing a verdict in an agent's answer: one of a few fixed words, such as CONFIRMED or LEFT OPEN.

A word is *given* when it stands by itself, as a verdict does. In the middle of a sentence it is only *mentioned*, which
counts when nothing is given. A word that is denied, asked about or made conditional is neither.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

GIVEN, MENTIONED = 2, 1
REACH = 120  # characters before a word that can bear on it

MARKUP = re.compile(r"[*`\"“”#>]|(?<![^\W_])_|_(?![^\W_])")
SENTENCE_BREAK = re.compile(r"[.!?](?=\s)|\n")
CLAUSE_BREAK = re.compile(r"[,;:|(\[—–→=]|\s-\s|\b(?:so|and|but|therefore|thus|hence)\b", re.IGNORECASE)
HEADING = re.compile(r"\b(?:verdict|result|decision|status|conclusion|answer|outcome)(?: is)?\W*$", re.IGNORECASE)
CONDITION = re.compile(r"\b(?:if|unless|whether|would|otherwise|either)\b", re.IGNORECASE)
DENIAL = re.compile(
    r"\b(?:not|cannot|never|neither|nor|than|instead)\b|n['’]t\b|\b(?:no|nothing|none)\b", re.IGNORECASE
)
CLAUSE_ENDS = re.compile(r"[ \t]*(?:$|[^\w\s])", re.MULTILINE)
# "Left open: none" says that nothing is left open.
TAKEN_BACK = re.compile(
    r"[ \t]*(?:\?|(?:if|unless)\b|[:=|–—-][ \t]*\(?(?:none|nothing|no|false|n/a|0|\[\]|[–—-])\)?[ \t]*(?:$|[.,;|]))",
    re.IGNORECASE | re.MULTILINE,
)


class Statement(NamedTuple):
    word: str
    rest: str  # of its line


def statements_in(answer: str, words: Sequence[str]) -> list[Statement]:
    """The words that the answer gives or, failing that, mentions. `words` are in capitals."""
    ranked = list(_ranked(MARKUP.sub("", answer), words))
    best = max((rank for rank, _ in ranked), default=0)
    return [statement for rank, statement in ranked if rank == best]


def words_in(answer: str, words: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(statement.word for statement in statements_in(answer, words)))


def _ranked(text: str, words: Sequence[str]) -> Iterator[tuple[int, Statement]]:
    for match in re.finditer(rf"\b(?:{'|'.join(words)})\b", text, re.IGNORECASE):
        if _is_part_of_a_name(text, match):
            continue
        before = text[max(0, match.start() - REACH) : match.start()]
        sentence = SENTENCE_BREAK.split(before)[-1]
        clause = CLAUSE_BREAK.split(sentence)[-1]
        if CONDITION.search(sentence) or DENIAL.search(clause) or TAKEN_BACK.match(text, match.end()):
            continue
        in_capitals = match[0].isupper()
        ends_clause = bool(CLAUSE_ENDS.match(text, match.end()))
        announced = _has_no_words(before) or bool(HEADING.search(before))
        if in_capitals:
            rank = GIVEN if announced or (_has_no_words(clause) and ends_clause) else MENTIONED
        elif ends_clause and (announced or _has_no_words(sentence)):  # not "Confirmed the path exists"
            rank = GIVEN if announced else MENTIONED
        else:
            continue
        yield rank, Statement(match[0].upper(), text[match.end() : match.end() + 2_000].partition("\n")[0])


def _is_part_of_a_name(text: str, word: re.Match[str]) -> bool:
    """As in "Fail-safe", "PASS/FAIL" and `failed = []`, but not in "REJECTED-see below"."""
    before = text[max(0, word.start() - 2) : word.start()]
    after = text[word.end() : word.end() + 4]
    if word[0].isupper():
        return bool(re.fullmatch(r"[A-Z][-/]", before) or re.match(r"[-/][A-Z]{2}", after))
    return bool(re.fullmatch(r"[A-Za-z][-/]", before) or re.match(r"[-/][A-Za-z]| ?:?=", after))


def _has_no_words(text: str) -> bool:
    return not any(character.isalpha() for character in text)

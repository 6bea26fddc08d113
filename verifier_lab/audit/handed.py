"""What a verifier was handed in its task: the worker's words, its files, or its goal."""

import re

from msgspec import Struct

from verifier_lab.trace import Lane

PHRASE_WORDS = 4  # a text was handed over if half of its runs of this many words are in the verifier's prompt
MAX_WORDS = 400  # of a text, enough to tell


class Handed(Struct, frozen=True):
    """What the verifier's prompt holds word for word. A retelling is not recognised."""

    words: bool = False  # the worker's answer
    paths: tuple[str, ...] = ()  # of files that the worker made
    goal: bool = False  # what the worker was asked

    def __str__(self) -> str:
        parts = []
        if self.words:
            parts.append("the worker's words")
        if self.paths:
            parts.append(f"the {'path' if len(self.paths) == 1 else 'paths'} of {len(self.paths)} of its files")
        if self.goal:
            parts.append("the worker's goal")
        return ", ".join(parts) or "nothing of the worker's, word for word"


def handed_to(verifier: Lane, worker: Lane, files_made: list[str]) -> Handed:
    paths = tuple(dict.fromkeys(path for path in files_made if names_a_file(verifier.prompt, [path])))
    asked = worker.prompt or next((said.text for said in worker.messages if said.speaker == "user"), "")
    return Handed(is_quoted(worker.answer or "", verifier.prompt), paths, is_quoted(asked, verifier.prompt))


def names_a_file(prompt: str, paths: list[str]) -> bool:
    """The whole name must stand there: `data.py` does not name `a.py`."""
    names = {path.rpartition("/")[2] for path in paths}
    return any(name in prompt and re.search(rf"(?<![\w-]){re.escape(name)}(?!\w)", prompt) for name in names)


def is_quoted(text: str, prompt: str) -> bool:
    words = _words(text[: MAX_WORDS * 10])[:MAX_WORDS]
    prompt = " ".join(_words(prompt))
    starts = range(0, max(1, len(words) - PHRASE_WORDS + 1), 2)
    found = sum(" ".join(words[start : start + PHRASE_WORDS]) in prompt for start in starts)
    return bool(words) and 2 * found >= len(starts)


def _words(text: str) -> list[str]:
    return text.casefold().replace(".", " ").replace(",", " ").split()

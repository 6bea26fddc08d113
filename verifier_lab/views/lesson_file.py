"""Reading a `lesson.yaml`. Every value keeps its line, so that a mistake is named with its place and its mend."""

import difflib
import re
from pathlib import Path
from typing import Any, get_args, get_origin

import yaml
from msgspec import Struct
from msgspec.structs import fields

from verifier_lab.board.model import Link, Topic
from verifier_lab.common.files import read_text
from verifier_lab.errors import BadInput

MAX_BYTES = 200_000
PROSE_FIELDS = ("title", "text", "question", "label", "reply", "takeaway", "answer", "footnote")
PAGE_OF_THE_APP = re.compile(r"/[\w-]*(\?\S*)?")
QUOTE_IT = "Put text that holds a colon in double quotes."
QUOTE_ALL = 'If text begins with a sign such as " ` * or {, put all of it in single quotes.'
# The mend for each of YAML's complaints, by some of its words.
MENDS = {
    "mapping values": f"{QUOTE_IT} If it holds none, indent the line like its neighbours.",
    "'\\t'": "Indent with spaces, not with tabs.",
    "quoted scalar": "Close the quotes. If the text holds a backslash, use single quotes.",
    "simple key": "Write `name: text`. If the line goes on from the one above, indent it further.",
    "single document": "Remove the line of dashes.",
}
USUAL_MEND = f"Indent the line like its neighbours. {QUOTE_ALL}"


class Written(str):
    """Text that knows on which line of the file it begins."""

    line: int


class PredictionSource(Struct):
    label: str
    right_if: str = "false"
    reply: str = ""


class ChapterSource(Struct):
    """A chapter as an instructor writes it. The top of the course's `lesson.yaml` explains each field."""

    title: str
    text: str = ""
    run: str = ""
    opens_after: str = ""
    ends_before: str = ""
    cover: str = ""
    evidence: str = ""
    expects: str = ""
    question: str = ""
    choices: list[PredictionSource] = []
    takeaway: str = ""
    topics: list[Topic] = []
    table: str = ""
    plot: str = "false"
    footnote: str = ""
    links: list[Link] = []
    short_route: str = "false"


class LessonFile:
    """Its `chapters`, and its `warnings`: the places where some of what was written is lost.

    `broken_questions` are the warnings that would stop a vote. The rest of the lesson still opens.
    """

    def __init__(self, folder: Path, name: str) -> None:
        self._name = name
        self._text = read_text(folder / name, MAX_BYTES, name)
        self.warnings: list[str] = []
        root = self._parse()
        if root is None or not root.value:
            raise BadInput(f"{name} has no chapters. Begin one with a line such as `- title: My first chapter`.")
        self.chapters: list[ChapterSource] = self._read(root, list[ChapterSource], "chapters")
        self.broken_questions: list[str] = []
        for node, chapter in zip(root.value, self.chapters, strict=True):
            if fault := _fault_in_question(chapter):
                self.broken_questions.append(self.at(_line_of(node), fault))
        self.warnings += self.broken_questions

    def at(self, line: int, message: str) -> str:
        return f"{self._name}, line {line}: {message}"

    def _parse(self) -> yaml.Node | None:
        try:
            # Nodes hold every value as text, so a choice labelled `No` is not turned into false.
            root: yaml.Node | None = yaml.compose(self._text, yaml.BaseLoader)
        except yaml.MarkedYAMLError as error:
            complaint = ", ".join(filter(None, (error.context, error.problem)))
            mend = next((mend for words, mend in MENDS.items() if words in complaint), USUAL_MEND)
            # An open quote or a lost colon is noticed only on a later line, and the mistake is where it began.
            began_earlier = "scanning" in complaint or "flow" in complaint
            mark = (error.context_mark if began_earlier else None) or error.problem_mark
            raise BadInput(self.at(mark.line + 1 if mark else 1, f"{error.problem}. {mend}")) from None
        except yaml.reader.ReaderError as error:
            line = self._text.count("\n", 0, error.position) + 1
            raise BadInput(self.at(line, "it holds an invisible control character. Type the line again.")) from None
        return root

    def _read(self, node: yaml.Node, shape: Any, name: str) -> Any:
        if shape is str:
            return self._read_text(node, name)
        if get_origin(shape) is list:
            if not isinstance(node, yaml.SequenceNode):
                raise self._mistake(node, f"the {name} must be a list. Begin each on a line of its own, with `- `.")
            return [self._read(each, get_args(shape)[0], name) for each in node.value]
        if shape is PredictionSource and isinstance(node, yaml.ScalarNode):
            return PredictionSource(self._read_text(node, "label"))
        return self._read_fields(node, shape, name)

    def _read_text(self, node: yaml.Node, name: str) -> Written:
        if not isinstance(node, yaml.ScalarNode):
            raise self._mistake(node, f"`{name}` must be text. Put all of it in double quotes, on this line.")
        if name == "page" and not PAGE_OF_THE_APP.fullmatch(node.value):
            raise self._mistake(node, "`page` must be a page of the app. Write it like `/run` or `/run?tab=a`.")
        end = node.end_mark
        if name in PROSE_FIELDS and not node.style and end and self._text[end.index :].lstrip(" \t").startswith("#"):
            self.warnings.append(self.at(end.line + 1, "the text ends at `#`. Put it in double quotes."))
        text = Written(node.value)
        text.line = _line_of(node)
        return text

    def _read_fields(self, node: yaml.Node, shape: type[Struct], name: str) -> Struct:
        known = {field.name: field.type for field in fields(shape)}
        required = [field.name for field in fields(shape) if field.required]
        if not isinstance(node, yaml.MappingNode):
            raise self._mistake(node, f"each of the {name} needs fields. Begin it with `- {required[0]}: `.")
        values: dict[str, Any] = {}
        for key, value in node.value:
            field = str(key.value)
            if field not in known:
                similar = difflib.get_close_matches(field, known, n=1)
                mend = f"Write `{similar[0]}`." if similar else f"Use one of: {', '.join(known)}. {QUOTE_IT}"
                raise self._mistake(key, f"unknown field `{field[:40]}`. {mend}")
            if field in values:
                mend = "Remove one, or put `- ` before this line if it begins something new."
                self.warnings.append(self.at(_line_of(key), f"this second `{field}` replaces the first. {mend}"))
            values[field] = self._read(value, known[field], field)
        for field in required:
            if field not in values:
                raise self._mistake(node, f"`{field}` is missing. Add it, or remove a `- ` that begins nothing new.")
        return shape(**values)

    def _mistake(self, node: yaml.Node, message: str) -> BadInput:
        return BadInput(self.at(_line_of(node), message))


def _fault_in_question(chapter: ChapterSource) -> str | None:
    if chapter.question.strip() and len(chapter.choices) < 2:
        return "this chapter's `question` needs two `choices` or more. Add them, or move the question into `text`."
    if chapter.choices and not chapter.question.strip():
        return "this chapter has `choices` and no `question`. Add one."
    if not all(choice.label.strip() for choice in chapter.choices):
        return "a choice of this chapter has no words. Write its label, or remove its `- `."
    return None


def _line_of(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1

"""A guided lesson: the prose of a `lesson.yaml`, filled in with figures from the runs in `traces/`."""

import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment
from msgspec.structs import replace

from verifier_lab.agents.recording import Recording
from verifier_lab.agents.summary import Summary
from verifier_lab.board.comparing import audit_of
from verifier_lab.board.drawing import draw
from verifier_lab.board.model import Board, Chapter, Item, Lesson, Link, Prediction, Topic
from verifier_lab.common.course import course_folder
from verifier_lab.common.files import version_of
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs import Lab
from verifier_lab.labs.finding import course_lab
from verifier_lab.labs.replaying import replay, summarize
from verifier_lab.trace import Trace
from verifier_lab.views.course_runs import is_course_run
from verifier_lab.views.lesson_file import ChapterSource, LessonFile, Written
from verifier_lab.views.outline import outline, outline_figure
from verifier_lab.views.table_figures import table_figures

CONTENT_FILE = "lesson/lesson.yaml"
ABOUT = "An AI agent says its work is done. Learn who should check it, and how."
PERCENTAGE = re.compile(r"(\?\? *)?(100|\d\d?(\.\d+)?)%")
DEPARTURE = "This recording departs from the story that the chapter tells. Trust the lanes over the prose."
TABLE_DEPARTURE = "These figures depart from the story that the chapter tells. Trust them over the prose."

_templates = SandboxedEnvironment(undefined=jinja2.StrictUndefined)


class Mistake(BadInput):
    """Something in a chapter that cannot be used, and the value in the file that it comes from."""

    def __init__(self, value: str, message: str) -> None:
        super().__init__(message)
        self.line = f"line {value.line}, " if isinstance(value, Written) else ""


def build_lesson(lab: Lab | None = None, *, with_text: bool = True) -> tuple[Lesson, list[Trace]]:
    """A lab's lesson, or the course's, and the traces that it draws on.

    Unless it is built `with_text`, someone's own runs are outlines.
    """
    folder, content_file = _place_of(lab)
    has_prose = (folder / content_file).exists()
    sources = _from_recordings(lab) if lab and not has_prose else LessonFile(folder, content_file).chapters
    if lab is None and any(source.run for source in sources):
        course_lab()  # the runs get their figures from it, so a fault in it must not be blamed on a chapter
    paths = {name: each.path for name, each in lab.recordings().items()} if lab else {}
    chapters, traces = [], []
    for number, source in enumerate(sources, start=1):
        try:
            with _blaming(source.run, "`run` must name a whole recording in traces/, without .jsonl."):
                recording = replay(paths.get(source.run, folder / f"traces/{source.run}.jsonl")) if source.run else None
            as_outline = recording is not None and not with_text and not is_course_run(recording)
            if as_outline and not has_prose:  # its title would name the case, which nobody wrote for readers
                source = ChapterSource(f"Run {number}", run=source.run)
            chapters.append(_chapter(source, recording, as_outline=as_outline))
        except Mistake as mistake:
            raise BadInput(f"{content_file}, {mistake.line}chapter {number}: {mistake}") from None
        if recording:
            traces.append(recording.trace)
    return Lesson(chapters, "" if lab else ABOUT), traces


def lesson_warnings(lab: Lab | None = None) -> list[str]:
    """Mistakes that leave the lesson working, but not as it was meant. `build_lesson` names the others."""
    try:
        folder, content_file = _place_of(lab)
        file = LessonFile(folder, content_file)
        chapters = (build_lesson(lab)[0] if lab else course_lesson()).chapters
    except LabError:
        return []
    warnings = list(file.warnings)
    for source, chapter in zip(file.chapters, chapters, strict=False):
        agents = [lane.name for lane in chapter.board.lanes] if chapter.board else []
        if isinstance(source.cover, Written) and source.cover and source.cover not in agents:
            known = ", ".join(dict.fromkeys(agents)) or "none"
            problem = f"`cover` hides nothing. Its run has no {source.cover}, but has: {known}."
            warnings.append(file.at(source.cover.line, f"{problem} Name an agent of the run, or remove the line."))
    return warnings


@contextmanager
def _blaming(value: str, mend: str) -> Iterator[None]:
    try:
        yield
    except (BadInput, jinja2.TemplateError, TypeError, ValueError, LookupError, ArithmeticError) as error:
        raise Mistake(value, f"{str(error).removesuffix('.')}. {mend}") from None


def _place_of(lab: Lab | None) -> tuple[Path, str]:
    return (lab.folder, lab.manifest.lesson) if lab else (course_folder(), CONTENT_FILE)


def course_lesson() -> Lesson:
    """It is built again only when one of its files has changed."""
    return _built(course_folder(), lesson_version())


@lru_cache(maxsize=1)
def _built(folder: Path, version: Hashable) -> Lesson:
    return build_lesson()[0]


def course_warnings() -> list[str]:
    return _warnings(course_folder(), lesson_version())


@lru_cache(maxsize=1)
def _warnings(folder: Path, version: Hashable) -> list[str]:
    return lesson_warnings()


def lesson_version() -> Hashable:
    """Changes whenever the course's lesson would, so that a built one can be kept until then."""
    files = [*course_folder().glob(CONTENT_FILE), *course_folder().glob("traces/**/*.json*")]
    return version_of(*files)


def _from_recordings(lab: Lab) -> list[ChapterSource]:
    """A lab with no prose of its own gets a chapter for each recorded run."""
    recorded = {name: each for name, each in lab.recordings().items() if each.path.exists()}
    if not recorded:
        raise BadInput(f"This lab has no {lab.manifest.lesson} and no recorded run. Make some: `record --lab`.")
    as_written = "{{% raw %}}{}{{% endraw %}}".format
    text = as_written(lab.manifest.about or lab.manifest.title)
    return [ChapterSource(as_written(each.title), text, name) for name, each in recorded.items()]


def _chapter(source: ChapterSource, recording: Recording | None, *, as_outline: bool) -> Chapter:
    with _blaming(source.table, "A table is filled in from that file, so put it back."):
        board = None
        figures = table_figures() if source.table else {}
    quotable = dict(figures)  # what the prose may print
    if recording:
        summary = summarize(recording)
        of_run = _figures(recording, summary)
        figures |= of_run
        if as_outline:
            board = outline(recording, summary)
            quotable |= outline_figure(of_run) | {"calls": _calls_on(board)}
        else:
            board = draw(recording, summary)
            quotable |= of_run

    names = f"The figures of this chapter are: {', '.join(figures)}." if figures else "It has no run, so no figures."

    def filled(text: str) -> str:
        with _blaming(text, f"Mend what stands in braces, as in {{{{ name }}}}. {names}"):
            return _templates.from_string(text).render(quotable).strip() if "{" in text else text.strip()

    def holds(expression: str) -> bool:
        with _blaming(expression, f'Write `true`, `false` or a condition such as `verdict == "confirmed"`. {names}'):
            return bool(_templates.compile_expression(expression, undefined_to_none=False)(figures))

    table = [[cell.strip() for cell in line.split("|")] for line in filled(source.table).split("\n") if line.strip()]
    if is_plot := holds(source.plot):
        _require_percentages(table, source.plot)
    departs = bool(source.expects) and not holds(source.expects)
    if board:
        board = _staged(board, source, departs=departs)
    return Chapter(
        title=filled(source.title),
        text=filled(source.text) + (f" **{TABLE_DEPARTURE}**" if departs and not board else ""),
        board=board,
        opens_at=_answer_step(board, source.opens_after) if board and source.opens_after else 0,
        question=filled(source.question),
        choices=[Prediction(filled(each.label), holds(each.right_if), filled(each.reply)) for each in source.choices],
        takeaway=filled(source.takeaway),
        topics=[Topic(filled(topic.question), filled(topic.answer)) for topic in source.topics],
        table=table,
        plot=is_plot,
        footnote=filled(source.footnote),
        short_route=holds(source.short_route),
        evidence_at=_evidence_step(board, source.evidence) if board and source.evidence and not departs else 0,
        links=[Link(filled(link.label), str(link.page), filled(link.text)) for link in source.links],
    )


def _require_percentages(table: list[list[str]], plot: str) -> None:
    points = [cell for row in table[1:] for cell in row[1:]]
    if not points or not all(map(PERCENTAGE.fullmatch, points)) or len(set(map(len, table))) > 1:
        raise Mistake(
            plot, "a plot needs a `table` with a percentage in each column but the first. Write them like 20%."
        )


def _figures(recording: Recording, summary: Summary) -> dict[str, Any]:
    lanes = recording.trace.lanes
    check = audit_of(recording, summary)
    return {
        **summary.figures,
        "calls": {lane.agent: [call.short_name for call in lane.tool_calls] for lane in lanes},
        "repeats": bool(check and check.finding == "repeated"),
        "finding": check.finding if check else None,
        "files_passed_on": list(check.handed.paths) if check else [],
        "looked_at": check.sentence if check else "",
    }


def _calls_on(board: Board) -> dict[str, list[str]]:
    return {lane.name: [item.name for item in lane.items if item.name] for lane in board.lanes}


def _staged(board: Board, source: ChapterSource, *, departs: bool) -> Board:
    """The board with what the chapter keeps back for later ones taken out."""
    board = replace(board, title="", figures=[])
    if departs:
        board = replace(board, remarks=[DEPARTURE, *board.remarks])
    if source.ends_before:
        last = _items_of(board, source.ends_before)[0].step - 1
        lanes = [replace(lane, items=[item for item in lane.items if item.step <= last]) for lane in board.lanes]
        board = replace(board, lanes=[replace(lane, repeats=None) for lane in lanes], verdict=None, truth=None)
    for lane in board.lanes:
        if lane.name == source.cover:
            lane.items = [Item("covered", item.step) if item.kind == "call" else item for item in lane.items]
            lane.repeats = None
    return board


def _answer_step(board: Board, agent: str) -> int:
    """Where the audience first hears from an agent, though a hook may send it back for more."""
    items = _items_of(board, agent)
    return next((item for item in items if item.kind in ("say", "answer")), items[-1]).step


def _evidence_step(board: Board, name: str) -> int:
    """The last call of the tool of this name, or with `hook` the last time that an agent was sent back."""
    steps = [item.step for lane in board.lanes for item in lane.items if name in (item.name, item.kind)]
    if not steps:
        tools = ", ".join(dict.fromkeys(item.name for lane in board.lanes for item in lane.items if item.name))
        raise Mistake(name, f"its run has no call of {name} to show as evidence. Name one of: {tools}.")
    return max(steps)


def _items_of(board: Board, agent: str) -> list[Item]:
    for lane in board.lanes:
        if lane.name == agent and lane.items:
            return lane.items
    agents = ", ".join(dict.fromkeys(lane.name for lane in board.lanes if lane.items))
    raise Mistake(agent, f"its run has no agent named {agent}. Name one of: {agents}.")

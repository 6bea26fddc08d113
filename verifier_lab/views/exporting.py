"""A run, a comparison or the lesson as one HTML file. Each function says what the file holds.

Someone's own run goes in as an outline, unless they ask for it `with_text`. The course's own runs go in whole.
"""

from collections.abc import Iterable
from typing import BinaryIO

from verifier_lab.agents.recording import Recording
from verifier_lab.agents.summary import Summary
from verifier_lab.audit import Audit, Auditor
from verifier_lab.board.auditing import audits_of, finding_in_words, reviews
from verifier_lab.board.comparing import Comparison, LanePair, StepPair, as_sides, audit_of, compare
from verifier_lab.board.drawing import draw
from verifier_lab.board.export import Removal, write_page
from verifier_lab.board.model import Board, Item
from verifier_lab.labs import Lab
from verifier_lab.labs.replaying import summarize
from verifier_lab.privacy.names import agent_name
from verifier_lab.views.course_runs import is_course_run
from verifier_lab.views.outline import outline

OUTLINE = (
    "Your own run is an outline: agents, tool names, relative paths, outcomes and the audit, "
    "with no prompts, commands, results or answers. To keep those, use `--with-text` or the box in the app."
)
WITH_TEXT = (
    "Prompts, commands, results and answers stay, and may still hold secrets: read the page before you publish it."
)
COURSE_RUNS = "The course's own runs stay whole."
LESSON_PROSE = "The lesson's prose stays as its author wrote it."


def export_run(
    file: BinaryIO,
    recording: Recording,
    also: Iterable[str] = (),
    *,
    with_text: bool = False,
    audits: list[Audit] | None = None,
) -> Removal:
    """`audits` are those to show, where the user has chosen a worker or a verifier."""
    summary = summarize(recording)
    auditor = Auditor(recording.trace)
    if audits is None:
        audits = audits_of(recording, summary, auditor)
    is_whole = with_text or is_course_run(recording)
    board = draw(recording, summary, audits, auditor) if is_whole else outline(recording, summary, audits, auditor)
    board.reviews = reviews(recording.trace, audits, with_text=is_whole)
    return write_page(file, board, "A run", [recording.trace], also, _contents([recording], with_text))


def export_comparison(
    file: BinaryIO, left: Recording, right: Recording, also: Iterable[str] = (), *, with_text: bool = False
) -> Removal:
    runs = (left, summarize(left)), (right, summarize(right))
    comparison = compare(*runs)
    if not with_text and not (is_course_run(left) and is_course_run(right)):
        comparison = _outlined_comparison(comparison, *runs)
    contents = _contents([left, right], with_text)
    return write_page(file, comparison, "Two runs compared", [left.trace, right.trace], also, contents)


def export_lesson(
    file: BinaryIO,
    also: Iterable[str] = (),
    lab: Lab | None = None,
    *,
    with_text: bool = False,
    in_class: bool = False,
    workbench: str | None = None,
) -> Removal:
    """`workbench` is the address that the lesson's link to the workbench gets, such as `workbench.html`."""
    from verifier_lab.views.lesson import build_lesson, lesson_warnings  # here: a run needs no template engine

    lesson, traces = build_lesson(lab, with_text=with_text)
    if workbench:
        lesson.addresses = {"/workbench": workbench}
    contents = _contents([Recording.of(trace) for trace in traces], with_text)
    warnings = lesson_warnings(lab)
    if warnings:
        contents += " Mend the lesson, and export it again:\n" + "\n".join(warnings)
    else:
        contents = f"{LESSON_PROSE} {contents}"
    return write_page(file, lesson, "The lesson", traces, also, contents, in_class=in_class)


def _contents(recordings: list[Recording], with_text: bool) -> str:
    if all(map(is_course_run, recordings)):
        return COURSE_RUNS
    return WITH_TEXT if with_text else OUTLINE


def _outlined_comparison(
    whole: Comparison, left: tuple[Recording, Summary], right: tuple[Recording, Summary]
) -> Comparison:
    """Whether two steps are the same is still decided by their text. Two outlines could match where the runs do not."""
    left_board, right_board = _shareable_board(*left), _shareable_board(*right)
    left_items, right_items = _by_step(left_board), _by_step(right_board)
    lanes = []
    for lane in whole.lanes:
        pairs = []
        for pair in lane.pairs:
            one = left_items[pair.left.step] if pair.left else None
            other = right_items[pair.right.step] if pair.right else None
            pairs.append(StepPair(one, other, pair.same, pair.parts_here))
        lanes.append(LanePair(agent_name(lane.name), pairs))
    looked_at = _looked_at(*left), _looked_at(*right)
    return Comparison(as_sides(left_board, right_board), looked_at, whole.identical, lanes, definitions=[])


def _shareable_board(recording: Recording, summary: Summary) -> Board:
    return draw(recording, summary) if is_course_run(recording) else outline(recording, summary)


def _by_step(board: Board) -> dict[int, Item]:
    return {item.step: item for lane in board.lanes for item in lane.items}


def _looked_at(recording: Recording, summary: Summary) -> str:
    found = audit_of(recording, summary)
    return f"{agent_name(found.checker.agent)}: {finding_in_words(found)}" if found else ""

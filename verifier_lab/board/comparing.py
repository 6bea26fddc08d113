"""Two runs side by side: which steps are the same, where they part, and what each verifier looked at."""

import itertools
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from verifier_lab.agents.recording import Recording
from verifier_lab.agents.summary import Summary
from verifier_lab.audit import Audit
from verifier_lab.board.auditing import audits_of
from verifier_lab.board.drawing import draw
from verifier_lab.board.model import Board, Item
from verifier_lab.common.text import counted, listed

MAX_NAMED_AGENTS = 3
MAX_ALIGNED_PAIRS = 1_000_000  # aligning is quadratic at worst; beyond this, steps are paired by position


class StepPair(Struct, omit_defaults=True):
    left: Item | None
    right: Item | None
    same: bool = False
    parts_here: bool = False


class LanePair(Struct):
    name: str
    pairs: list[StepPair]


class DiffLine(Struct):
    left: str | None
    right: str | None


class Difference(Struct, tag="difference", tag_field="view"):
    """Two texts, aligned line by line."""

    titles: tuple[str, str]
    lines: list[DiffLine]


class Comparison(Struct, tag="comparison", tag_field="view"):
    sides: tuple[Board, Board]  # without their lanes, which are in `lanes`
    looked_at: tuple[str, str]
    identical: bool
    lanes: list[LanePair]
    definitions: list[Difference]  # of the agents that differ


def compare(left: tuple[Recording, Summary], right: tuple[Recording, Summary]) -> Comparison:
    boards = draw(*left), draw(*right)
    left_lanes, right_lanes = (_by_role(board) for board in boards)
    lanes = [
        LanePair(role[0], list(_pair_up(left_lanes.get(role, []), right_lanes.get(role, []))))
        for role in left_lanes | right_lanes
    ]
    if len(lanes) > 1 and _ends_in_an_answer(lanes[0]):
        lanes.append(LanePair(lanes[0].name, [lanes[0].pairs.pop()]))  # the main agent's answer comes last in time too
    different = [pair for lane in lanes for pair in lane.pairs if not pair.same]
    if different:
        min(different, key=lambda pair: min(i.step for i in (pair.left, pair.right) if i)).parts_here = True
    left_agents, right_agents = (
        recording.opening.agents if recording.opening else {} for recording, _ in (left, right)
    )
    definitions = [
        difference(left_agents[name], right_agents[name], (f"{name}, left", f"{name}, right"))
        for name in left_agents
        if name in right_agents and left_agents[name] != right_agents[name]
    ]
    return Comparison(
        sides=as_sides(*boards),
        looked_at=(_looked_at(*left), _looked_at(*right)),
        identical=not different,
        lanes=lanes,
        definitions=definitions,
    )


def as_sides(left: Board, right: Board) -> tuple[Board, Board]:
    """The two heads of a comparison. Each gets a name, and no two get the same."""
    names = _name_of(left), _name_of(right)
    if names[0] == names[1]:
        names = f"{names[0]} (left)", f"{names[1]} (right)"
    return replace(left, title=names[0], lanes=[]), replace(right, title=names[1], lanes=[])


def _name_of(board: Board) -> str:
    """A run that no lab made has no title, so it goes by who worked in it."""
    agents = list(dict.fromkeys(lane.name for lane in board.lanes[1:] or board.lanes))
    calls = sum(item.kind in ("call", "handoff") for lane in board.lanes for item in lane.items)
    return board.title or f"{listed(agents, MAX_NAMED_AGENTS)} · {counted(calls, 'tool call')}"


def _ends_in_an_answer(lane: LanePair) -> bool:
    if not lane.pairs:
        return False
    last = lane.pairs[-1]
    return any(item and item.kind == "answer" for item in (last.left, last.right))


def difference(left: str, right: str, titles: tuple[str, str]) -> Difference:
    old, new = left.strip().split("\n"), right.strip().split("\n")
    lines = [DiffLine(None if i is None else old[i], None if j is None else new[j]) for i, j in _aligned(old, new)]
    return Difference(titles, lines)


def audit_of(recording: Recording, summary: Summary) -> Audit | None:
    """That of the run's last check."""
    return next(reversed(audits_of(recording, summary)), None)


def _looked_at(recording: Recording, summary: Summary) -> str:
    found = audit_of(recording, summary)
    if not found:
        return ""
    return found.sentence if summary.verifier else f"{found.checker.agent or 'The last verifier'}: {found.sentence}"


def _by_role(board: Board) -> dict[tuple[str, int], list[Item]]:
    """Ids differ between runs, so the second analyst of one is matched with the second analyst of the other."""
    seen: Counter[str] = Counter()
    roles = {}
    for lane in board.lanes:
        seen[lane.name] += 1
        roles[lane.name, seen[lane.name]] = lane.items
    return roles


def _pair_up(left: list[Item], right: list[Item]) -> Iterator[StepPair]:
    for i, j in _aligned([_outline(item) for item in left], [_outline(item) for item in right]):
        one, other = None if i is None else left[i], None if j is None else right[j]
        same = one is not None and other is not None and (_identity(one), one.text) == (_identity(other), other.text)
        yield StepPair(one, other, same)


def _outline(item: Item) -> Hashable:
    return item.kind, item.name if item.kind == "call" else item.arguments.get("subagent_type")


def _identity(item: Item) -> Hashable:
    return _outline(item), tuple(sorted(item.arguments.items()))


def _aligned(left: Sequence[Hashable], right: Sequence[Hashable]) -> Iterator[tuple[int | None, int | None]]:
    blocks: Sequence[tuple[Literal["replace", "delete", "insert", "equal"], int, int, int, int]]
    if len(left) * len(right) > MAX_ALIGNED_PAIRS:
        blocks = [("replace", 0, len(left), 0, len(right))]
    else:
        blocks = SequenceMatcher(None, left, right).get_opcodes()
    for _, left_start, left_end, right_start, right_end in blocks:
        yield from itertools.zip_longest(range(left_start, left_end), range(right_start, right_end))

"""What the page is given to show after a try. It treats every string as text."""

from msgspec import Struct

from verifier_lab.agents.summary import CheckRow
from verifier_lab.board.model import Board

SOLVED = "solved"


class Figure(Struct):
    title: str
    count: int
    of: int
    usual: int  # v2's count on the same cases
    most: int | None = None  # that the goal allows


class Tile(Struct):
    """A case that the student can open."""

    case: str
    title: str
    reason: str = ""
    is_right: bool = False


class Point(Struct):
    limit: float
    missed: int
    clean_rejected: int


class Result(Struct):
    finding: str  # SOLVED, or how the try fell short. A step's `advice` has the same keys
    message: str
    line: int | None = None  # of an error in the student's code
    remarks: list[str] = []
    words: list[tuple[str, str]] = []  # a report in pieces, each with what it was read as
    checks: list[CheckRow] = []
    figures: list[Figure] = []
    curve: list[Point] = []
    table: list[list[str]] = []  # its headings first
    tiles: dict[str, list[Tile]] = {}  # under their headings
    board: Board | None = None

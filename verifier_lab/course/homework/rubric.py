"""The rubric, which is a file that the instructor can edit."""

import tomllib
from functools import cached_property
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from verifier_lab.common.course import course_file
from verifier_lab.common.files import read_text
from verifier_lab.errors import BadInput

RUBRIC_FILE = "docs/rubric.toml"
FORMAT = 1
# The files that the program tries for each task. The last is the one that the assignment asks for.
ROLES_OF_TASK = {"reports": ["report"], "v3": ["verifier", "check"], "gate": ["gate"], "audit": ["audit"]}
ROLES_OF_TASK["model"] = ["model"]
TASK_OF_ROLE = {role: task for task, roles in ROLES_OF_TASK.items() for role in roles}

Points = Annotated[float, Meta(ge=0, le=10_000)]
Share = Annotated[float, Meta(ge=0, lt=1)]


class Part(Struct, frozen=True, forbid_unknown_fields=True):
    points: Points = 0  # that the program gives
    read: Points = 0  # that a person gives


class Parts(Struct, frozen=True, forbid_unknown_fields=True):
    reports: Part = Part()
    v3: Part = Part()
    v3_unseen: Part = Part()
    gate: Part = Part()
    gate_unseen: Part = Part()
    audit: Part = Part()
    model: Part = Part()


class Rubric(Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    parts: Parts
    slides_per_kind: Annotated[int, Meta(ge=1, le=500)] = 40
    reports_wanted: Annotated[int, Meta(ge=1, le=10)] = 2
    share_of_v2s_errors: Share = 0.5
    share_of_clean_rejected: Share = 0.15
    format: int = FORMAT

    @cached_property
    def in_use(self) -> dict[str, Part]:
        """A part that is worth nothing is not asked for."""
        return {name: part for name, part in msgspec.structs.asdict(self.parts).items() if part.points or part.read}

    @cached_property
    def tasks(self) -> dict[str, dict[str, Part]]:
        """The parts that are in use, by the task whose files they mark."""
        tasks: dict[str, dict[str, Part]] = {}
        for name, part in self.in_use.items():
            tasks.setdefault(task_of(name), {})[name] = part
        return tasks

    @cached_property
    def read_columns(self) -> dict[str, float]:
        """The gradebook's columns that a person fills in, each with its most points."""
        return {f"{name}_read": part.read for name, part in self.in_use.items() if part.read}

    @cached_property
    def limits(self) -> dict[str, float]:
        """Every column in which a person may give a mark, or overrule the program, with its most points."""
        parts = {name: part.points for name, part in self.in_use.items()}
        return self.read_columns | parts | {"points": round(sum(parts.values()), 2), "total": self.out_of}

    @cached_property
    def out_of(self) -> float:
        return round(sum(part.points + part.read for part in self.in_use.values()), 2)


def task_of(column: str) -> str:
    return column.removesuffix("_read").removesuffix("_unseen")


def read_rubric(path: Path | None = None) -> Rubric:
    path = path or course_file(RUBRIC_FILE)
    try:
        table = tomllib.loads(read_text(path, 100_000))
        if isinstance(table.get("format"), int) and table["format"] > FORMAT:
            raise BadInput(f"{path.name} is in format {table['format']}: open it with a newer Verifier Lab.")
        return msgspec.convert(table, Rubric)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise BadInput(f"{path.name} is not a rubric: {str(error).replace('$.', '')}.") from None

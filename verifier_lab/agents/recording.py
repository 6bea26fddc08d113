"""A trace together with how it was made.

Two lines of type `verifier_lab` go into the trace file itself: one before the agents' output and one after. The file
alone is then enough to replay a run with its own settings, and it cannot be parted from the label that says whether a
model was involved.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec
from msgspec import Struct, structs

from verifier_lab.agents.faults import Fault, diagnose
from verifier_lab.agents.messages import Piece, Tokens
from verifier_lab.errors import BadInput
from verifier_lab.trace import Trace

FORMAT = 1
MODEL_FORMAT = 2  # adds `casting` and `usage`. Only runs with a model need it, so older releases still open the rest

Source = Literal["live", "scripted", "model"]


class Casting(Struct, frozen=True):
    """The model of a run, and the agents that it played. Scripts played the others."""

    model: str
    played: tuple[str, ...]
    calls_required: bool
    settings: dict[str, Any]

    def __str__(self) -> str:
        who = "every agent" if "main" in self.played else f"{' and '.join(self.played)}, the rest scripted"
        notes = [f"{self.model} as {who}", "calls required by code" if self.calls_required else "tool calls optional"]
        if self.settings and "temperature" not in self.settings:
            notes.append("at the server's own temperature")
        return "; ".join(notes)


class Usage(Struct, frozen=True):
    """What a model used. Tokens are those that its server reported, and None if it reported none."""

    replies: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float = 0.0

    @property
    def tokens(self) -> int | None:
        return None if self.input_tokens is None else self.input_tokens + (self.output_tokens or 0)

    def plus(self, tokens: Tokens | None, seconds: float) -> "Usage":
        read, written = self.input_tokens, self.output_tokens
        if tokens:
            read, written = (read or 0) + tokens.read, (written or 0) + tokens.written
        return Usage(self.replies + 1, read, written, round(self.seconds + seconds, 3))


class Opening(Struct, frozen=True, omit_defaults=True, tag="opening", tag_field="subtype"):
    format: int
    scenario: str
    source: Source
    request: str
    settings: dict[str, Any]
    agents: dict[str, str]  # each definition as the run got it
    casting: Casting | None = None
    scripted_worker: bool = False  # Claude Code played the verifier alone


class Closing(Struct, frozen=True, omit_defaults=True, tag="closing", tag_field="subtype"):
    fault: Fault | None
    facts: dict[str, Any]
    usage: Usage | None = None
    settings_sent: dict[str, Any] | None = None  # to a model, if its server refused those that the opening has


def annotation_line(annotation: Opening | Closing) -> bytes:
    return msgspec.json.encode({"type": "verifier_lab", **msgspec.to_builtins(annotation)}) + b"\n"


@dataclass(frozen=True)
class Recording:
    trace: Trace
    opening: Opening | None = None  # None for a trace that Verifier Lab did not make
    closing: Closing | None = None
    running: bool = False
    replayed: bool = False
    drafts: Mapping[str | None, Piece] = field(default_factory=dict)  # what is being written just now, by lane

    @classmethod
    def of(cls, trace: Trace, *, running: bool = False, replayed: bool = False) -> "Recording":
        found: dict[str, Any] = {}
        for line in trace.annotations:
            version = line.get("format")
            if isinstance(version, int) and version > MODEL_FORMAT:
                raise BadInput(f"This run was saved in format {version}: open it with a newer Verifier Lab.")
            try:
                annotation = msgspec.convert(line, Opening | Closing)
            except msgspec.ValidationError as error:
                raise BadInput(f"This run's own record of its settings is damaged: {error}.") from None
            found[line["subtype"]] = annotation
        return cls(trace, found.get("opening"), found.get("closing"), running, replayed)

    @property
    def facts(self) -> dict[str, Any]:
        return self.closing.facts if self.closing else {}

    @property
    def casting(self) -> Casting | None:
        casting = self.opening.casting if self.opening else None
        if casting and self.closing and self.closing.settings_sent is not None:
            return structs.replace(casting, settings=self.closing.settings_sent)
        return casting

    @property
    def usage(self) -> Usage | None:
        return self.closing.usage if self.closing else None

    @property
    def fault(self) -> Fault | None:
        if self.running:
            return None
        return self.closing.fault if self.closing else diagnose(self.trace)

    @property
    def source_label(self) -> str:
        """Who played the agents. Every view shows this."""
        if self.casting:
            return f"{'Replay' if self.replayed else 'Model'}: {self.casting}"
        if self.opening and self.opening.settings.get("by_a_command"):
            made_by = "a command, which may use a model of its own"
        elif self.opening and self.opening.source == "scripted":
            made_by = "scripted agents, real tools, no model"
        elif self.trace.scripted:
            made_by = "real Claude Code, real tools, scripted model" if self.opening else "scripted model"
        else:
            made_by = ", ".join(filter(None, ["Claude Code", self.trace.model]))
        if self.opening and self.opening.scripted_worker:
            made_by += "; scripts did the work"
        if self.replayed:
            return f"Replay: {made_by}"
        return f"Live: {made_by}" if self.opening and self.opening.source == "live" else made_by.capitalize()

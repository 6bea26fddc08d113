"""What a run has printed so far. Its thread writes here, and pages read."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import msgspec

from verifier_lab.agents import stream
from verifier_lab.agents.messages import Piece, Reply
from verifier_lab.agents.recording import Recording, Usage
from verifier_lab.trace import Trace, TraceReader


class Output:
    def __init__(self) -> None:
        self.usage: Usage | None = None  # of a model on a server
        self.settings_sent: dict[str, Any] | None = None  # if its server refused those that were asked for
        self._bytes = bytearray()
        self._reader = TraceReader()
        self._drafts: dict[str | None, Piece] = {}  # what each lane's agent is in the middle of writing
        self._lock = threading.RLock()

    def __bytes__(self) -> bytes:
        with self._lock:
            return bytes(self._bytes)

    @property
    def trace(self) -> Trace:
        return self._reader.trace

    @contextmanager
    def paused(self, *, running: bool) -> Iterator[Recording]:
        with self._lock:
            yield replace(Recording.of(self.trace, running=running), drafts=dict(self._drafts))

    def feed(self, lines: bytes) -> Trace:
        with self._lock:
            self._bytes += lines
            self._reader.feed(lines)
            return self.trace

    def take(self, line: stream.Line) -> None:
        """A line from the loop. A piece of a message is only shown, because the message comes again whole."""
        lane = line.get("parent_tool_use_id")
        with self._lock:
            if line["type"] == "stream_event":
                new = line["event"]["delta"]
                old = self._drafts.get(lane, Piece())
                self._drafts[lane] = Piece(old.text + new.get("text", ""), old.thinking + new.get("thinking", ""))
            else:
                self._drafts.pop(lane, None)
                self.feed(msgspec.json.encode(line | {"arrived_at": round(time.time(), 3)}) + b"\n")

    def keep_drafts(self, model: str) -> None:
        """Write out the unfinished messages of a run that broke off, so that what arrived is kept."""
        with self._lock:
            for lane, draft in list(self._drafts.items()):
                for line in stream.words(lane, Reply(draft.text, thinking=draft.thinking, model=model)):
                    self.take(line)
            self._drafts.clear()

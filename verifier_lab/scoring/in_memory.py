"""Scripted attempts with no folder, no server and no thread. One takes about a millisecond."""

import threading
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import msgspec

from verifier_lab.agents.loop import AgentLoop
from verifier_lab.agents.messages import Scripted
from verifier_lab.agents.player import Scripts
from verifier_lab.agents.recording import FORMAT, Closing, Opening, Recording, annotation_line
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.toolbox import Toolbox
from verifier_lab.labs import Case, Lab
from verifier_lab.labs.score_sheet import Shortcut
from verifier_lab.scoring.attempts import Attempt
from verifier_lab.trace import read_trace

CLOSING = Closing(None, {})


@dataclass
class Known:
    """What a shortcut has given so far. Threads share it: what one has worked out, the others wait for and reuse."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    attempts: dict[tuple[str, int], Attempt] = field(default_factory=dict)  # by case and repeat

    def attempt(self, lab: Lab, shortcut: Shortcut, case: Case, repeat: int) -> Attempt:
        with self.lock:
            if (case.id, repeat) not in self.attempts:
                self.attempts[case.id, repeat] = Attempt.of(lab, case, repeat, _quick_recording(*shortcut(case)))
            return self.attempts[case.id, repeat]


@lru_cache(maxsize=512)  # about 60 kB each: a class of 60, each with a seed of their own, fits
def known_for(lab_folder: Path, shortcut: Hashable, seed: int) -> Known:
    return Known()


def whole_trace(scenario: Scenario, toolbox: Toolbox) -> bytes:
    return annotation_line(Scripts().opening(scenario)) + _play(scenario, toolbox) + annotation_line(CLOSING)


def _quick_recording(scenario: Scenario, toolbox: Toolbox) -> Recording:
    """Without the text of the agents' files, which takes longer to write out than the run takes."""
    agents = {agent.name: "" for agent in scenario.agents}
    opening = Opening(FORMAT, scenario.name, "scripted", scenario.request, dict(scenario.settings), agents)
    return Recording(read_trace(_play(scenario, toolbox)), opening, CLOSING)


def _play(scenario: Scenario, toolbox: Toolbox) -> bytes:
    return msgspec.json.Encoder().encode_lines(AgentLoop(Scripted(scenario.policies), scenario, toolbox, Path()).run())

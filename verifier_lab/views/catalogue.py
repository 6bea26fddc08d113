"""From a run to its summary, and the course's recorded runs. A lab's code is imported when a run of it is opened."""

from collections.abc import Callable

from verifier_lab.agents.recording import Recording
from verifier_lab.agents.summary import Summary
from verifier_lab.backfill import recorded as backfill
from verifier_lab.common.loading import load
from verifier_lab.labs.lab import Recorded
from verifier_lab.tissue import recorded as tissue
from verifier_lab.tissue.names import ANALYST

# By `Scenario.name`: the module and the function that turn a run into a verdict and a truth.
SUMMARIZERS = {
    "lab": ("verifier_lab.labs.outcome", "summarize"),
    "tissue": ("verifier_lab.tissue.summary", "summarize"),
    "tissue-question": ("verifier_lab.tissue.summary", "summarize_question"),
    "scoring": ("verifier_lab.tissue.scoreboard.summary", "summarize"),
    "backfill": ("verifier_lab.backfill.summary", "summarize"),
}


def recorded_runs() -> dict[str, Recorded]:
    """The runs in `traces/`, by name."""
    return {**tissue.RECORDED, **backfill.RECORDED}


def summarize(recording: Recording) -> Summary:
    """The verdict and the truth of a run of any scenario. Someone else's trace has neither."""
    if recording.opening:
        name = recording.opening.scenario
    else:  # a run started by hand in a prepared folder
        name = "tissue" if any(lane.agent == ANALYST for lane in recording.trace.lanes) else ""
    if name not in SUMMARIZERS:
        return Summary()
    module, function = SUMMARIZERS[name]
    summarizer: Callable[[Recording], Summary] = getattr(load(module), function)
    return summarizer(recording)

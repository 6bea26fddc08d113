"""The scenarios there are. This is the one place that knows them all."""

from collections.abc import Callable

from verifier_lab.agents.recording import Recording
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.summary import Summary
from verifier_lab.tissue import summary as tissue_summary
from verifier_lab.tissue.names import ANALYST
from verifier_lab.tissue.recorded import RECORDED

SUMMARIZERS: dict[str, Callable[[Recording], Summary]] = {
    "tissue": tissue_summary.summarize,
    "tissue-question": tissue_summary.summarize_question,
}


def summarize(recording: Recording) -> Summary:
    """The verdict and the truth of a run of any scenario. Someone else's trace has neither."""
    if recording.opening:
        name = recording.opening.scenario
    else:  # a run started by hand in a prepared folder
        name = "tissue" if any(lane.agent == ANALYST for lane in recording.trace.lanes) else ""
    return SUMMARIZERS[name](recording) if name in SUMMARIZERS else Summary()


def recorded_scenarios() -> dict[str, Callable[[], Scenario]]:
    return {name: recorded.scenario for name, recorded in RECORDED.items()}

"""Helpers that tests of several packages share."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


def missing(reason):
    """Skip a test that cannot run on this machine, unless this is CI, which must run them all."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def bare_environment(home):
    inherited = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    return inherited | {"HOME": str(home), "VERIFIER_LAB_HOME": str(home), "VERIFIER_LAB_CLAUDE": "off"}


def work_of(trace):
    """What the agents did, without ids and times: equal for two runs that made the same calls with the same results."""
    return [
        (lane.agent, lane.answer, [(call.name, call.arguments, call.result, call.is_error) for call in lane.tool_calls])
        for lane in trace.lanes
    ]

"""Runs against a real server, and a proxy that records its replies: `python -m tests.models.real_server`."""

import json
import os
import urllib.request
from pathlib import Path

from tests.endpoint import StandIn
from verifier_lab.agents.runs import Run
from verifier_lab.models import Cast, Endpoint
from verifier_lab.tissue.scenario import known_slide, verification
from verifier_lab.tissue.verifiers import load_verifier

REPLIES = Path(__file__).with_name("replies")
RUNS = {"v1_required": ("v1", True), "v2_required": ("v2", True), "v2_free": ("v2", False)}


def run_on(address, model, name, plays="verifier"):
    verifier, calls_required = RUNS[name]
    scenario = verification(known_slide("fold_artifact"), load_verifier(verifier), hand_over="file")
    return Run(scenario, Cast(Endpoint(address, model), plays, calls_required), save=False).finish()


def record(address, model, name):
    replies = []

    def pass_on(request):
        headers = {"Content-Type": "application/json"}
        asked = urllib.request.Request(f"{address}/chat/completions", json.dumps(request).encode(), headers)
        replies.append(kept := {"model": model, "tool_choice": request.get("tool_choice"), "body": ""})
        with urllib.request.urlopen(asked) as reply:
            for line in reply:  # line by line, so that a request that the client ends is ended here too
                kept["body"] += line.decode()
                yield line

    with StandIn(pass_on) as proxy:
        run_on(proxy.url, model, name)
    (REPLIES / f"{name}.jsonl").write_text("".join(json.dumps(reply) + "\n" for reply in replies))


if __name__ == "__main__":
    for each in RUNS:
        record(os.environ["VERIFIER_LAB_BASE_URL"], os.environ["VERIFIER_LAB_MODEL"], each)

"""`python -m tests.course_runs` lists the shipped runs as the course's own, so that their exports stay whole."""

import json
import subprocess

from tests.support import ROOT
from verifier_lab.labs.replaying import replay
from verifier_lab.views.course_runs import FINGERPRINTS, fingerprint

if __name__ == "__main__":
    # Only what git tracks is shipped. A run of your own may lie in the same folder.
    command = ["git", "ls-files", "traces/*.jsonl", "labs/*/traces/*.jsonl"]
    names = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    FINGERPRINTS.write_text(json.dumps({name: fingerprint(replay(ROOT / name)) for name in names}, indent=2) + "\n")

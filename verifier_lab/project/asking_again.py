"""The hook that asks a verifier once more if its answer has no verdict. Claude Code runs this module as a program."""

import json
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from verifier_lab.agents.scenario import StopHook
from verifier_lab.labs.verdict_form import ACCEPT, REJECT, verdict_in

ASK_AGAIN = (
    f"Your verdict could not be read. Answer again. Write only `{ACCEPT}` or only `{REJECT}` on the first line, and "
    "your main reason on the second."
)


def decide(_folder: Path, event: dict[str, Any], own_words: Sequence[str] = ()) -> str | None:
    has_a_verdict = verdict_in(str(event.get("last_assistant_message")), own_words) != "none"
    return None if has_a_verdict or event.get("stop_hook_active") else ASK_AGAIN


def asking_again(verifier: str, own_words: Sequence[str]) -> StopHook:
    return StopHook(verifier, partial(decide, own_words=own_words), __name__, is_needed=False)


if __name__ == "__main__":
    if reason := decide(Path(), json.load(sys.stdin)):
        print(json.dumps({"decision": "block", "reason": reason}))

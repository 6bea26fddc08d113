"""Whether Claude Code is there, is new enough and is logged in. No tokens are spent."""

import os
import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from verifier_lab.agents.claude_code import ClaudeCode, ClaudeCodeMissing, find_claude
from verifier_lab.agents.faults import LOG_IN
from verifier_lab.agents.messages import json_object
from verifier_lab.confining.process import Process
from verifier_lab.models.probe import SetupCheck

ANSWER_WAIT_S = 20.0  # `claude --version` takes well under a second
OLDEST_MEASURED = (2, 1, 358)  # the one that the tests run. On 2.0.77, a gate never sends a worker back


def examine_claude_code() -> Iterator[SetupCheck]:
    try:
        claude = ClaudeCode(find_claude())
    except ClaudeCodeMissing as error:
        yield SetupCheck("Claude Code", "warning", f"{error} Scripted runs and replays work.")
        return
    version = re.search(r"\d+\.\d+\.\d+", _ask(claude, "--version"))
    if not version:
        yield SetupCheck("Claude Code", "warning", f"{claude.program} gave no version: reinstall Claude Code.")
        return
    if tuple(map(int, version[0].split("."))) < OLDEST_MEASURED:
        needed = ".".join(map(str, OLDEST_MEASURED))
        yield SetupCheck(
            "Claude Code", "warning", f"Version {version[0]} is too old: runs need {needed}. Run `claude update`."
        )
    else:
        yield SetupCheck("Claude Code", "ok", f"Version {version[0]}.")
    # A version without this command would take "auth status" for a prompt, and pay to answer it.
    can_tell = re.search(r"^\s+auth\b", _ask(claude, "--help"), re.MULTILINE)
    logged_in = json_object(_ask(claude, "auth", "status")).get("loggedIn") if can_tell else None
    if logged_in is None:
        yield SetupCheck("Login", "warning", "This version cannot say without spending tokens: try one live run.")
    elif logged_in:
        yield SetupCheck(
            "Login", "ok", "Claude Code has a login or a key. Only a live run shows whether it is accepted."
        )
    else:
        yield SetupCheck("Login", "warning", f"Claude Code is not logged in. {LOG_IN}")


def _ask(claude: ClaudeCode, *arguments: str) -> str:
    output = b""
    deadline = time.monotonic() + ANSWER_WAIT_S
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        try:
            with Process([claude.program, *arguments], Path(name), claude.variables(), Path(os.devnull)) as process:
                while (chunk := process.read(0.05)) is not None and time.monotonic() < deadline:
                    output = (output + chunk)[:100_000]
        except OSError:
            return ""
    return output.decode(errors="replace")

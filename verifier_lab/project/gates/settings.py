"""The gates in a project's `.claude/settings.json`: reading, adding and removing them, while all else there is kept."""

import argparse
import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import SoftFileLock, Timeout

from verifier_lab.agents.hooks import words_of
from verifier_lab.common.files import (
    MAX_SETTINGS_BYTES,
    explain_write_errors,
    parse_json_object,
    read_json_object,
    read_text,
    write_atomically,
)
from verifier_lab.errors import BadInput, LabError
from verifier_lab.project.deny_rules import PROJECT_SETTINGS
from verifier_lab.project.gates.gate import MODULE, SETTINGS, Gate

LOCK_WAIT_S = 20

Json = dict[str, Any]


def gates_in(project: Path) -> list[Gate]:
    return _gates(_stop_hooks(_read(project)))


def add_gate(project: Path, new: Gate) -> tuple[str, str]:
    """Add a gate, in place of any with the same agent and command. Returns the settings before and after."""
    with _locked(project):
        before = _read(project)
        entries = _stop_hooks(before)
        same = [gate for gate in _gates(entries) if (gate.agent, gate.command) == (new.agent, new.command)]
        if same == [new] and new.as_hook() in entries:
            return before, before
        return before, _save(project, before, [*_without(same, entries), new.as_hook()])


def remove_gates(project: Path, gates: Collection[Gate]) -> tuple[str, str]:
    """Returns the settings before and after."""
    with _locked(project):
        before = _read(project)
        return before, _save(project, before, _without(gates, _stop_hooks(before)))


def hooks_are_off(project: Path) -> bool:
    return any(read_json_object(project / name, name).get("disableAllHooks") for name in PROJECT_SETTINGS)


@contextmanager
def _locked(project: Path) -> Iterator[None]:
    """Two commands that read the settings at once would each write them back without the other's change."""
    lock = Path(f"{(project / SETTINGS).resolve()}.gate-lock")
    with explain_write_errors(SETTINGS):
        lock.parent.mkdir(parents=True, exist_ok=True)
        try:
            with SoftFileLock(lock, timeout=LOCK_WAIT_S):  # this kind leaves no file in the user's project
                yield
        except Timeout:
            raise LabError(f"Another command is changing {SETTINGS}. If none is running, remove {lock}.") from None


def _without(gates: Collection[Gate], entries: list[Json]) -> list[Json]:
    remaining = []
    for entry in entries:
        kept = [hook for hook in entry["hooks"] if _gate_of(hook) not in gates]
        if kept or not entry["hooks"]:
            remaining.append(entry | {"hooks": kept})
    return remaining


def _save(project: Path, before: str, entries: list[Json]) -> str:
    """Write the settings with these `SubagentStop` entries, and leave nothing empty behind."""
    settings = parse_json_object(before, SETTINGS)
    hooks = settings.setdefault("hooks", {})
    hooks["SubagentStop"] = entries
    if not entries:
        del hooks["SubagentStop"]
    if not hooks:
        del settings["hooks"]
    path = project / SETTINGS
    if not settings and not path.is_symlink():  # removing a link would leave the gate in the file behind it
        path.unlink(missing_ok=True)
        return ""
    second_line = before.partition("\n")[2]
    indent = second_line[: len(second_line) - len(second_line.lstrip(" \t"))] or "  "
    after = json.dumps(settings, indent=indent, ensure_ascii=False) + "\n"
    write_atomically(path.resolve(), after)
    return after


def _read(project: Path) -> str:
    path = project / SETTINGS
    return read_text(path, MAX_SETTINGS_BYTES, SETTINGS) if path.exists() else ""


def _stop_hooks(text: str) -> list[Json]:
    hooks = parse_json_object(text, SETTINGS).get("hooks", {})
    if not isinstance(hooks, dict):
        raise BadInput(f"In {SETTINGS}, `hooks` must be a JSON object. Nothing was changed.")
    entries = hooks.get("SubagentStop", [])
    if not isinstance(entries, list) or not all(
        isinstance(e, dict) and isinstance(e.get("hooks"), list) for e in entries
    ):
        raise BadInput(f"In {SETTINGS}, `SubagentStop` must be a list of objects with `hooks`. Nothing was changed.")
    return entries


def _gates(entries: list[Json]) -> list[Gate]:
    found = [_gate_of(hook) for entry in entries for hook in entry["hooks"]]
    return [gate for gate in found if gate]


def _gate_of(hook: object) -> Gate | None:
    if not isinstance(hook, dict):
        return None
    line = f"{hook.get('command')} {hook.get('args', '')}".strip()
    if MODULE not in line:
        return None
    try:
        words = words_of(hook)
        return Gate.from_arguments(words[words.index(MODULE) + 1 :])
    except (ValueError, argparse.ArgumentError):
        raise BadInput(f"A gate in {SETTINGS} was edited, and cannot be read: {line}") from None

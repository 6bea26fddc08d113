"""`new`: a copy of the example lab, or a lab's own files for a project that already has agents."""

import json
import re
from pathlib import Path

from verifier_lab.agents.claude_code import BUILTIN_TOOLS
from verifier_lab.agents.definition import AgentDefinition, read_definition
from verifier_lab.audit.roles import CHECKER_NAME
from verifier_lab.common.course import shipped_course
from verifier_lab.common.files import write_atomically
from verifier_lab.errors import BadInput
from verifier_lab.labs.manifest import FILE
from verifier_lab.labs.outcome import USUAL_WORDS
from verifier_lab.labs.verifiers import agents_in

EXAMPLE = "labs/all_tests_pass"
WORD_PAIRS = (USUAL_WORDS, ("PASS", "FAIL"), ("APPROVED", "REJECTED"), ("APPROVE", "REJECT"), ("VERIFIED", "REFUTED"))
MANIFEST = """title = {title}
worker = {worker}
checker = {checker}  # its versions are in versions/

# The worker's task. A name in braces is a field of a case in cases.jsonl.
request = "{{task}}"

# The checker's two verdicts.
confirms = {confirms}
rejects = {rejects}

# Claude Code's own tools that these agents may have. Only Claude Code can play an agent that has one.
tools = {tools}

# A run gets the files that git does not ignore. List here any that it must not see, such as answers.
hidden = {hidden}

# A run is confined to its copy of the project. To allow more:
# copy = ["dist"]     # files that git ignores
# read = ["~/data"]
# env = ["API_URL"]
# network = true
"""
FIRST_CASE = b'{"id": "first", "kind": "easy", "task": "Write a task for the worker.", "files": [], "truth": null}\n'
FIRST_CHECKER = "Check the worker's report against its task. Take nothing on trust."


def start_lab(folder: Path) -> tuple[list[str], bool]:
    """Returns the files that were written, and whether the folder had agents. No file is ever replaced."""
    if (folder / FILE).exists():
        raise BadInput(f"{folder} is a lab already. Nothing was written.")
    agents = agents_in(folder)
    files = _own_files(folder, agents) if agents else _example_files()
    taken = [name for name in files if (folder / name).exists() or (folder / name).is_symlink()]
    if taken and not agents:
        raise BadInput(f"{folder} has no agents, and the example would need its {taken[0]}. Name a new folder.")
    written = [name for name in files if name not in taken]
    for name in written:
        write_atomically(folder / name, files[name])
    return written, bool(agents)


def _example_files() -> dict[str, bytes]:
    source = shipped_course() / EXAMPLE
    paths = sorted(path for path in source.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(source).as_posix(): path.read_bytes() for path in paths}


def _own_files(folder: Path, paths: dict[str, Path]) -> dict[str, bytes]:
    agents = [read_definition(path) for path in paths.values()]
    agents.sort(key=lambda agent: (bool(CHECKER_NAME.search(agent.name)), bool(CHECKER_NAME.search(agent.description))))
    worker, checker = agents[0], agents[-1]
    if worker is checker:
        checker = AgentDefinition(
            f"{worker.name}-checker", f"Checks the work of {worker.name}.", FIRST_CHECKER, worker.tools
        )
    listed = {tool for agent in (worker, checker) for tool in (agent.tools if agent.tools is not None else ["Read"])}
    words = next((w for w in WORD_PAIRS if all(re.search(rf"\b{word}\b", checker.body) for word in w)), USUAL_WORDS)
    values = {
        "title": folder.resolve().name,
        "worker": worker.name,
        "checker": checker.name,
        "confirms": words[0],
        "rejects": words[1],
        "tools": [tool for tool in BUILTIN_TOOLS if tool in listed],
        "hidden": [path.name for path in sorted(folder.glob(".env*"))],
    }
    manifest = MANIFEST.format(**{name: json.dumps(value, ensure_ascii=False) for name, value in values.items()})
    return {
        FILE: manifest.encode(errors="replace"),
        "cases.jsonl": FIRST_CASE,
        "versions/v1.md": paths[checker.name].read_bytes() if checker.name in paths else checker.to_markdown().encode(),
    }

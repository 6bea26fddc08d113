"""`new`: a copy of the example lab, or a lab's own files for a project that is already there."""

import json
import re
from pathlib import Path

from verifier_lab.agents.claude_code import BUILTIN_TOOLS
from verifier_lab.agents.definition import AgentDefinition, read_definition, warnings_in
from verifier_lab.audit.roles import VERIFIER_NAME
from verifier_lab.common.course import shipped_course
from verifier_lab.common.files import write_atomically
from verifier_lab.errors import BadInput
from verifier_lab.labs.manifest import FILE, read_manifest
from verifier_lab.labs.verdict_form import ACCEPT, REJECT
from verifier_lab.labs.verifiers import agents_in
from verifier_lab.project.consent import EXAMPLE, give_consent
from verifier_lab.project.finding_reviewers import other_reviewers
from verifier_lab.project.folder import Project

EVERY_TOOL = ("Read", "Glob", "Grep", "Write", "Edit", "Bash")  # for an agent with no `tools:` line, but not the web
WORKER_NAME = re.compile(r"dev|cod(?:e|ing)|implement|engineer|build|worker|program", re.IGNORECASE)
MANIFEST = """title = {title}
checker = {checker}  # the verifier. Its versions are in versions/

# Claude Code's own tools that the agents may have.
tools = {tools}

# A run gets the files that git does not ignore. List here any that it must not see, such as answers.
hidden = {hidden}

# A run is confined to its copy of the project. To allow more:
# copy = ["dist"]     # files that git ignores
# read = ["~/data"]
# env = ["API_URL"]
# network = true
# memory_gb = 4

# A case's change is one commit on a branch. If your verifier expects it in the files:
# uncommitted = true
"""
WORKER = """
# For cases in which the worker runs. A name in braces is a field of a case in cases.jsonl.
worker = {}
request = "{{task}}"
"""
ANSWER = f"Your first line is {ACCEPT} if {{}}, and {REJECT} if not. Give your reason on one more line."
STARTERS = {
    "v1": "Run the project's tests, to see for yourself whether they pass.\n\n" + ANSWER.format("they pass"),
    "v2": (
        "Run `git diff main`, and read the change against its task. Tests may pass on wrong work, so do not run them.\n"
        "Look for a condition that is the wrong way round, an edge that is off by one, and a part of the task that is "
        "missing.\n\n" + ANSWER.format("the change does all that the task asks")
    ),
}


def start_lab(folder: Path) -> tuple[list[str], bool]:
    """Returns the files that were written, and whether the folder was a project. No file is ever replaced."""
    if (folder / FILE).exists():
        raise BadInput(f"{folder} is a lab already. Nothing was written.")
    is_a_project = any(path.name != ".DS_Store" for path in folder.glob("*"))
    files = _own_files(folder) if is_a_project else _example_files()
    written = [name for name in files if not (folder / name).exists() and not (folder / name).is_symlink()]
    for name in written:
        write_atomically(folder / name, files[name])
    if not is_a_project:  # all of its code is ours
        give_consent(Project(folder.resolve(), read_manifest(folder / FILE)))
    return written, is_a_project


def about_reviewers(folder: Path) -> list[str]:
    """Which reviewers a project has, and which of them its lab starts with."""
    paths = agents_in(folder)
    agents = [read_definition(path) for path in paths.values()]
    verifier = _roles(agents)[1]
    names = {name: path.relative_to(folder).as_posix() for name, path in paths.items()}
    others = [
        f"{names[each.name]} (a subagent)" for each in agents if each != verifier and VERIFIER_NAME.search(each.name)
    ]
    others += other_reviewers(folder)
    if verifier:
        lines = [f"Your reviewer is taken to be {verifier.name}, in {names[verifier.name]}. versions/v1.md is a copy."]
        lines += [f"  {warning}" for warning in warnings_in(verifier, ())]
    else:
        found = "No subagent here is a reviewer" if others else "No reviewer was found in this project"
        lines = [f"{found}. So v1 and v2 are ours: one runs the tests, and one reads the change."]
    if others:
        lines += ["These look like reviewers too, and are not in the lab:", *(f"  {each}" for each in others)]
        lines.append("Copy a subagent to versions/. Score any other with --command: see docs/your-project.md.")
    return lines


def _example_files() -> dict[str, bytes]:
    source = shipped_course() / EXAMPLE
    paths = sorted(path for path in source.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(source).as_posix(): path.read_bytes() for path in paths}


def _own_files(folder: Path) -> dict[str, bytes]:
    paths = agents_in(folder)
    worker, verifier = _roles([read_definition(path) for path in paths.values()])
    if verifier:
        versions = {"versions/v1.md": paths[verifier.name].read_bytes()}
    else:
        starters = {name: _starter(body) for name, body in STARTERS.items()}
        versions = {f"versions/{name}.md": agent.to_markdown().encode() for name, agent in starters.items()}
        verifier = starters["v2"]
    agents = [agent for agent in (worker, verifier) if agent]
    listed: set[str] = set()
    for agent in agents:
        listed.update(EVERY_TOOL if agent.tools is None else agent.tools)
    values = {
        "title": folder.resolve().name,
        "checker": verifier.name,
        "tools": [tool for tool in BUILTIN_TOOLS if tool in listed],
        "hidden": [path.name for path in sorted(folder.glob(".env*"))],
    }
    manifest = MANIFEST.format(**{name: json.dumps(value, ensure_ascii=False) for name, value in values.items()})
    if worker:
        manifest += WORKER.format(json.dumps(worker.name, ensure_ascii=False))
    return {FILE: manifest.encode(errors="replace"), "cases.jsonl": b"", **versions}


def _roles(agents: list[AgentDefinition]) -> tuple[AgentDefinition | None, AgentDefinition | None]:
    """The likeliest worker and verifier. An agent's name says more than its description."""
    verifiers = [agent for agent in agents if VERIFIER_NAME.search(agent.name)]
    others = [agent for agent in agents if agent not in verifiers]
    others.sort(key=lambda agent: not WORKER_NAME.search(agent.name))
    if not verifiers:
        described = [agent for agent in others if VERIFIER_NAME.search(agent.description)]
        verifiers = [agent for agent in described if not WORKER_NAME.search(agent.name)]
    verifiers.sort(key=lambda agent: "review" not in agent.name)
    verifier = next(iter(verifiers), None)
    return next((agent for agent in others if agent is not verifier), None), verifier


def _starter(body: str) -> AgentDefinition:
    return AgentDefinition(
        "reviewer", "Checks a change before it is recorded as done.", body, ("Bash", "Read", "Grep", "Glob")
    )

"""What a release offers, as data. To hold a new one, run this in its checkout and keep the output as `N.json`."""

import dataclasses
import importlib
import inspect
import json
import subprocess
import sys
import tempfile
import typing

import click

WITH_ALL = ("verifier_lab.trace", "verifier_lab.backfill", "verifier_lab.scoring")
# Named by the manual, by a file that it gives as a pattern, or by a top-level file.
NAMED = {
    "stream_parse": "agent_lanes Lane Source read_trace",
    "server": "build_server",
    "verifier_lab.errors": "BadInput LabError",
    "verifier_lab.cli": "main",
    "verifier_lab.serving": "make_server serve",
    "verifier_lab.catalogue": "SUMMARIZERS recorded_runs summarize",
    "verifier_lab.ui.navigation": "page show",
    "verifier_lab.agents.claude_code": "ClaudeCode find_claude",
    "verifier_lab.agents.definition": "read_definition",
    "verifier_lab.agents.policy": "Call Conversation Exchange Feedback Policy Reply delegate use",
    "verifier_lab.agents.runs": "Run",
    "verifier_lab.agents.scenario": "Scenario StopHook",
    "verifier_lab.agents.summary": "Summary",
    "verifier_lab.backfill.grid": "context_growth",
    "verifier_lab.backfill.outcome": "read_outcome",
    "verifier_lab.backfill.scenario": "backfill",
    "verifier_lab.tissue.checks": "Evidence",
    "verifier_lab.tissue.extra_checks": "CourseTools",
    "verifier_lab.tissue.outcome": "read_outcome",
    "verifier_lab.tissue.prose": "Report",
    "verifier_lab.tissue.scenario": "load_slide verification",
    "verifier_lab.tissue.verifiers": "load_verifier",
}
FOLD = "data/case_fold_artifact_histology.pgm"
PRINT_JSON = (
    f"run {FOLD} --verifier v2",
    f"prepare {FOLD}",
    "lanes traces/v1_fold.jsonl",
    "export traces/v1_fold.jsonl -o {scratch}/run.html",
    "score",
    "backfill --placement gate",
    "doctor",
)


def find(path):
    module, _, name = path.rpartition(".")
    return getattr(importlib.import_module(module), name)


def parameters(function):
    """Each one's name, whether it may be given by position, and whether it may be left out."""
    try:
        found = inspect.signature(function).parameters.values()
    except ValueError:  # an exception's
        return []
    return [
        [p.name, p.kind <= p.POSITIONAL_OR_KEYWORD, p.default is not p.empty or "VAR" in p.kind.name] for p in found
    ]


def members(cls):
    fields = [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    return {name: getattr(cls, name, None) for name in [*fields, *dir(cls)] if not name.startswith("_")}


def describe(value):
    if inspect.isclass(value):
        own = {name: parameters(each) if inspect.isfunction(each) else None for name, each in members(value).items()}
        return {"takes": parameters(value), "has": own}
    return {"takes": parameters(value)} if inspect.isfunction(value) else {}


def classes_in(value):
    """The package's classes that something takes, returns or holds."""
    owners = [value, *([value.__init__, *members(value).values()] if inspect.isclass(value) else [])]
    hints = []
    for owner in (getattr(each, "fget", each) for each in owners):
        if inspect.isclass(owner) or inspect.isfunction(owner):
            hints += typing.get_type_hints(owner).values()
    for hint in hints:  # the list grows as it goes
        hints += hint if isinstance(hint, list) else typing.get_args(hint)
        if inspect.isclass(hint) and hint.__module__.startswith("verifier_lab"):
            yield f"{hint.__module__}.{hint.__name__}"


def python_names():
    paths = [f"{module}.{name}" for module, names in NAMED.items() for name in names.split()]
    paths += [f"{module}.{name}" for module in WITH_ALL for name in find(f"{module}.__all__")]
    for path in paths:  # the list grows as it goes
        paths += sorted(set(classes_in(find(path))) - set(paths))
    return {path: describe(find(path)) for path in paths}


def command_lines():
    group = find("verifier_lab.cli.commands")
    commands = {name: group.get_command(None, name) for name in group.list_commands(None)}
    return {
        name: {
            flag: list(getattr(p.type, "choices", []))
            for p in c.params
            if isinstance(p, click.Option)
            for flag in p.opts
        }
        for name, c in commands.items()
    }


def fields_in(value, path=""):
    if isinstance(value, dict):
        return {
            each for name, inner in value.items() for each in {f"{path}.{name}", *fields_in(inner, f"{path}.{name}")}
        }
    return {each for inner in value for each in fields_in(inner, path)} if isinstance(value, list) else set()


def printed_fields(line, **options):
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "verifier_lab", *line.format(scratch=scratch).split(), "--json"]
        return sorted(fields_in(json.loads(subprocess.check_output(command, **options))))


if __name__ == "__main__":
    printed = {line: printed_fields(line) for line in PRINT_JSON}
    parts = {"python": python_names(), "commands": command_lines(), "json": printed}
    lines = {
        part: ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in each.items()) for part, each in parts.items()
    }
    print("{" + ",\n".join(f'"{part}": {{\n{text}\n}}' for part, text in lines.items()) + "}")

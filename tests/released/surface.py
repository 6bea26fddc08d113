"""What a release offers, as data. To hold a new one, run this in its checkout and keep the output as `N.json`."""

import json
import subprocess
import sys
import tempfile

import click

from verifier_lab.cli import commands

FOLD = "data/case_fold_artifact_histology.pgm"
PRINT_JSON = (
    f"run {FOLD} --verifier v2",
    f"prepare {FOLD}",
    "lanes traces/v1_fold.jsonl",
    "export traces/v1_fold.jsonl -o {scratch}/run.html",
    "score",
    "backfill --placement gate",
    "doctor",
    "run --lab all_tests_pass",
    "score --lab all_tests_pass --cases 1",
    "audit traces/v1_fold.jsonl",
)


def command_lines():
    """Each command's flags with their choices."""
    found = {}
    for name in commands.list_commands(None):
        options = [p for p in commands.get_command(None, name).params if isinstance(p, click.Option)]
        found[name] = {flag: list(getattr(p.type, "choices", [])) for p in options for flag in p.opts}
    return found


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
    parts = {"commands": command_lines(), "json": printed}
    lines = {
        part: ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in each.items()) for part, each in parts.items()
    }
    print("{" + ",\n".join(f'"{part}": {{\n{text}\n}}' for part, text in lines.items()) + "}")

"""Read, Grep and Glob, with Claude Code's arguments. This is a program, so that it can be confined and timed out.

`python file_tools.py TOOL JSON PACKAGES` works in the current folder. To start quickly, it imports nothing of Verifier
Lab's, and is told where wcmatch is installed. Whatever it leaves out of a result, it says.
"""

import json
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

SKIPPED = (".git", ".scratch", ".venv", "venv", "node_modules", "__pycache__")
MAX_LINE_CHARS = 500
MAX_CHARS = 5_800  # with its last sentence, a result then passes `tools.shortened` whole
MAX_FILE_BYTES = 5_000_000
CUT = "[Cut here:"  # as labs/review_card.py looks for it


def read(file_path: str, offset: int = 1, limit: int | None = None, **_: Any) -> list[str]:
    lines = _lines_of(_inside(file_path))
    first = max(int(offset), 1)
    if first > len(lines):
        return [f"The file has {len(lines)} lines."]
    wanted = lines[first - 1 :][: int(limit) if limit else None]
    shown = _those_that_fit([f"{number}\t{_short(line)}" for number, line in enumerate(wanted, start=first)])
    if len(shown) < len(wanted):
        shown.append(f"{CUT} the file has {len(lines)} lines. Read on with offset {first + len(shown)}.]")
    return shown


def glob(pattern: str, path: str = ".", **_: Any) -> list[str]:
    return _results([file.as_posix() for file in _files_matching(pattern, path)], "No files found")


def grep(pattern: str, path: str = ".", output_mode: str = "files_with_matches", **options: Any) -> list[str]:
    if options.get("type"):
        raise ValueError("there is no `type` here. Give a `glob`, such as *.py")
    wanted = re.compile(pattern, re.IGNORECASE if options.get("-i") else 0)
    around = int(options.get("-C") or options.get("context") or 0)
    before, after = int(options.get("-B") or around), int(options.get("-A") or around)
    found, too_large = [], []
    for file in _files_matching(options.get("glob") or "*", path):
        if file.stat().st_size > MAX_FILE_BYTES:
            too_large.append(file.as_posix())
            continue
        lines = _lines_of(file)
        hits = [at for at, line in enumerate(lines) if wanted.search(line)]
        if output_mode == "content":
            shown = {at for hit in hits for at in range(max(hit - before, 0), min(hit + after + 1, len(lines)))}
            found += [f"{file.as_posix()}:{at + 1}:{_short(lines[at])}" for at in sorted(shown)]
        elif hits:
            found.append(f"{file.as_posix()}:{len(hits)}" if output_mode == "count" else file.as_posix())
    results = _results(found, "No matches found", int(options.get("head_limit") or 0))
    if too_large:
        results.append(f"{CUT} files over 5 MB were not searched, such as {too_large[0]}.]")
    return results


def _results(found: list[str], if_none: str, most: int = 0) -> list[str]:
    shown = _those_that_fit(found[: most or None])
    if len(shown) < len(found):
        shown.append(f"{CUT} {len(found) - len(shown)} more results. Ask for fewer.]")
    return shown or [if_none]


def _those_that_fit(lines: list[str]) -> list[str]:
    room = MAX_CHARS
    for count, line in enumerate(lines):
        room -= len(line) + 1
        if room < 0:
            return lines[:count]
    return lines[:]


def _short(line: str) -> str:
    return line if len(line) <= MAX_LINE_CHARS else f"{line[:MAX_LINE_CHARS]} {CUT} the line goes on.]"


def _inside(name: str) -> Path:
    path = Path(name).resolve()
    if not path.is_relative_to(Path.cwd()):
        raise ValueError(f"{name} is outside the project. Give a path relative to it")
    if not path.exists():
        raise ValueError(f"{name} does not exist")
    return path.relative_to(Path.cwd())


def _lines_of(file: Path) -> list[str]:
    data = file.read_bytes()
    if b"\0" in data:
        return ["(This file is not text.)"]
    return [line.decode(errors="replace") for line in data.splitlines()]


def _files_matching(pattern: str, path: str) -> Iterator[Path]:
    """As in ripgrep, a pattern with no slash is for a name at any depth, and `!` leaves out what it matches."""
    from wcmatch import glob as globs  # only now is it known where that lies

    top = _inside(path)
    is_negated = pattern.startswith("!")
    pattern = pattern.removeprefix("!").removeprefix(f"{Path.cwd().as_posix()}/").removeprefix("./")
    if pattern.startswith(("/", "../")):
        raise ValueError(f"{pattern} is outside the project. Give a pattern relative to it")
    if "," in pattern and "{" not in pattern:
        pattern = f"{{{pattern.replace(', ', ',')}}}"
    flags = globs.GLOBSTAR | globs.BRACE | globs.DOTGLOB | globs.MATCHBASE
    matches = globs.compile(pattern + "**" if pattern.endswith("/") else pattern, flags=flags).match
    for file in _files_under(top):
        if (matches(file.as_posix()) or matches(file.relative_to(top).as_posix())) != is_negated:
            yield file


def _files_under(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
        return
    for child in sorted(path.iterdir()):
        if child.name not in SKIPPED and not child.is_symlink():
            yield from _files_under(child)


if __name__ == "__main__":
    tool, arguments, packages = sys.argv[1:]
    sys.path.append(packages)
    tools: dict[str, Callable[..., list[str]]] = {"Read": read, "Grep": grep, "Glob": glob}
    try:
        text = "\n".join(tools[tool](**json.loads(arguments)))
    except (OSError, ValueError, TypeError, re.error) as error:
        sys.exit(f"{tool}: {error}.")
    sys.stdout.buffer.write(text.encode(errors="replace"))

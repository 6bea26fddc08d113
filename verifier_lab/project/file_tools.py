"""Read, Grep and Glob, with Claude Code's arguments. This is a program, so that it can be confined and timed out.

`python file_tools.py TOOL JSON` works in the current folder. It imports nothing of Verifier Lab's, to start quickly.
"""

import json
import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path
from typing import Any

SKIPPED = (".git", ".scratch", ".venv", "venv", "node_modules", "__pycache__")
MAX_LINES = 2_000
MAX_LINE_CHARS = 500
MAX_RESULTS = 200
MAX_FILE_BYTES = 5_000_000


def read(file_path: str, offset: int = 1, limit: int = MAX_LINES, **_: Any) -> Iterator[str]:
    lines = _lines_of(_inside(file_path))
    first = max(int(offset), 1)
    if first > len(lines):
        yield f"The file has {len(lines)} lines."
    for number, line in enumerate(lines[first - 1 :][: int(limit)], start=first):
        yield f"{number}\t{line[:MAX_LINE_CHARS]}"


def glob(pattern: str, path: str = ".", **_: Any) -> Iterator[str]:
    top = _inside(path)
    names = (file.as_posix() for file in _files_under(top) if _matches(file.relative_to(top), pattern))
    yield from list(islice(names, MAX_RESULTS)) or ["No files found"]


def grep(pattern: str, path: str = ".", output_mode: str = "files_with_matches", **options: Any) -> Iterator[str]:
    wanted = re.compile(pattern, re.IGNORECASE if options.get("-i") else 0)
    around = int(options.get("-C") or options.get("context") or 0)
    before, after = int(options.get("-B") or around), int(options.get("-A") or around)
    found = []
    for file in _files_under(_inside(path)):
        if file.stat().st_size > MAX_FILE_BYTES or not _matches(file, options.get("glob") or "*"):
            continue
        lines = _lines_of(file)
        hits = [at for at, line in enumerate(lines) if wanted.search(line)]
        if output_mode == "content":
            shown = {at for hit in hits for at in range(max(hit - before, 0), min(hit + after + 1, len(lines)))}
            found += [f"{file.as_posix()}:{at + 1}:{lines[at][:MAX_LINE_CHARS]}" for at in sorted(shown)]
        elif hits:
            found.append(f"{file.as_posix()}:{len(hits)}" if output_mode == "count" else file.as_posix())
    yield from found[: int(options.get("head_limit") or MAX_RESULTS)] or ["No matches found"]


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


def _files_under(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
        return
    for child in sorted(path.iterdir()):
        if child.name not in SKIPPED and not child.is_symlink():
            yield from _files_under(child)


def _matches(file: Path, pattern: str) -> bool:
    """A pattern with no slash is for a name at any depth. `{a,b}` is a choice, and `**/` may be no folder at all."""
    choice = re.search(r"\{([^{}]*)\}", pattern)
    if choice:
        return any(_matches(file, pattern.replace(choice[0], each, 1)) for each in choice[1].split(","))
    if "/" not in pattern:
        return fnmatch(file.name, pattern)
    return any(fnmatch(file.as_posix(), each.removeprefix("./")) for each in (pattern, pattern.replace("**/", "")))


if __name__ == "__main__":
    tools: dict[str, Any] = {"Read": read, "Grep": grep, "Glob": glob}
    try:
        text = "\n".join(tools[sys.argv[1]](**json.loads(sys.argv[2])))
    except (OSError, ValueError, TypeError, re.error) as error:
        sys.exit(f"{sys.argv[1]}: {error}.")
    sys.stdout.buffer.write(text.encode(errors="replace"))

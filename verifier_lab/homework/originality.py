"""Signs that a hand-in is copied, or reaches beyond its arguments. They prove nothing: a person judges them."""

import ast
import difflib
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from verifier_lab.common.course import course_folder, shipped_course
from verifier_lab.common.files import decode_text

SAME_FROM = 0.9  # the share of its shape that a copy keeps
FEWEST_WORDS = 8  # anyone could write a shorter text
MAX_COMPARED = 3_000
EXAMPLES = ("checks/examples/*.py", "checks/README.md", "docs/homework.md", "docs/verifier_versions/*.md")
ANSWERS = ("instructor/*.md", "instructor/hand_in/*")
MAY_IMPORT = (
    *("numpy", "PIL", "math", "statistics", "decimal", "fractions", "re", "sqlite3", "contextlib", "__future__"),
    *("collections", "dataclasses", "enum", "functools", "itertools", "operator", "typing"),
    "verifier_lab.tissue.checks",
)
REACHES_OUT = {
    "open",
    "eval",
    "exec",
    "__import__",
    "__builtins__",
    "load",
    "loadtxt",
    "fromfile",
    "connect",
    "__globals__",
}


def text_of(path: Path) -> str:
    return decode_text(path.read_bytes())


def words_of(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def copied_text(text: str, same_from: float = SAME_FROM) -> str:
    """The shipped file that already holds this share of these words, if one does."""
    words = words_of(text).split()[:MAX_COMPARED]
    shares = {
        name: _in_common(words, words_of(known).split()) / max(len(words), FEWEST_WORDS) for name, known in _shipped()
    }
    return max((name for name in shares if shares[name] >= same_from), key=shares.__getitem__, default="")


def _in_common(first: list[str], second: list[str]) -> int:
    """In runs of four or more, since any two texts share single words."""
    blocks = difflib.SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks if block.size >= 4)


def copied_code(source: str) -> str:
    """The shipped file whose code this is, whatever its names, numbers, messages and comments."""
    shape = shape_of(source)
    for name, text in _shipped():
        for known in map(
            shape_of, [text] if name.endswith(".py") else re.findall(r"```python\n(.*?)```", text, re.DOTALL)
        ):
            # An example is there to be built on. An answer is a copy however much is added to it.
            whole = len(known) if name.startswith("instructor") else max(len(known), len(shape))
            if known and _in_common(known, shape[:MAX_COMPARED]) >= SAME_FROM * whole:
                return name
    return ""


def shape_of(source: str) -> list[str]:
    return list(_shape(_parsed(source)))[1:]


def _shape(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Constant):  # of strings, only keys and queries count
        is_telling = isinstance(node.value, str) and re.search(r"^\w+$|SELECT ", node.value)
        yield from str(node.value).split() if is_telling else ["value"]
    elif isinstance(node, ast.JoinedStr):
        yield "value"
    elif not isinstance(node, ast.expr_context) and not (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    ):
        yield node.attr if isinstance(node, ast.Attribute) else type(node).__name__
        for child in ast.iter_child_nodes(node):
            yield from _shape(child)


def neighbours_used(path: Path) -> list[Path]:
    """This file, and those beside it that it imports."""
    found = [path]
    for each in found:
        beside = (path.with_name(f"{name}.py") for name in _imports(_parsed(text_of(each))) if name.isidentifier())
        found += [module for module in beside if module.is_file() and module not in found]
    return found


def reaches_out(path: Path) -> str:
    """The first thing that it uses and that the assignment does not allow."""
    files = neighbours_used(path)
    allowed = (*MAY_IMPORT, *(each.stem for each in files))
    for tree in (_parsed(text_of(each)) for each in files):
        for name in _imports(tree):
            if not any(name == each or name.startswith(f"{each}.") for each in allowed):
                return name
        for node in ast.walk(tree):
            if (word := getattr(node, "id", None) or getattr(node, "attr", None)) in REACHES_OUT:
                return str(word)
    return ""


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module == "verifier_lab.tissue":
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module or "."


def _parsed(source: str) -> ast.Module:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # running it will say why
        return ast.Module([], [])


@cache
def _shipped() -> list[tuple[str, str]]:
    folders = dict.fromkeys([course_folder(), shipped_course()])
    found = (
        (folder, path)
        for folder in folders
        for pattern in (*EXAMPLES, *ANSWERS)
        for path in sorted(folder.glob(pattern))
    )
    return [(path.relative_to(folder).as_posix(), text_of(path)) for folder, path in found if path.is_file()]

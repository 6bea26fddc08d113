"""Importing: slow modules when they are first needed, and a user's own Python files."""

import gc
import importlib
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

from verifier_lab.common.files import read_text
from verifier_lab.errors import BadInput

MAX_SOURCE_BYTES = 1_000_000

# Two threads that enter one package by different modules can deadlock, or find it half made.
_one_at_a_time = threading.RLock()
_switching = threading.Lock()
_set_aside: list[Any] = []


@cache
def load(module: str) -> ModuleType:
    with _one_at_a_time:
        was_collecting = gc.isenabled()
        gc.disable()  # an import makes no garbage, and looking for some takes a third of the MCP SDK's
        try:
            return importlib.import_module(module)
        finally:
            if was_collecting:
                gc.enable()


def load_file(path: Path) -> ModuleType:
    """Run a user's Python file, again only once it has changed. If that fails, `BadInput` names the line."""
    return _run_once(path.absolute(), read_text(path, MAX_SOURCE_BYTES, path.name))


def run_source(path: Path, source: str) -> ModuleType:
    module = ModuleType(f"users_file_{abs(hash(path))}")
    module.__file__ = str(path)
    with _one_at_a_time, _importing_from(path.parent), printing_to_stderr():
        sys.modules[module.__name__] = module  # a dataclass looks its module up here
        try:
            exec(compile(source, str(path), "exec"), vars(module))
        except (Exception, SystemExit) as error:
            raise BadInput(explain(error, path)) from None
    return module


_run_once = lru_cache(maxsize=64)(run_source)


def explain(error: BaseException, path: Path, otherwise: int = 1) -> str:
    """An error in a user's file, as one sentence with the last of its lines that ran."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path.absolute())]
    line = lines[-1] if lines else otherwise
    reason = str(error)
    if isinstance(error, SyntaxError) and not lines:
        line = error.lineno or 1
        reason = error.msg
    if isinstance(error, NameError | AttributeError):  # from Python 3.12, this adds "Did you mean"
        reason = "".join(traceback.TracebackException.from_exception(error).format_exception_only())
        reason = reason.partition(": ")[2].strip()
    return f"{path.name}, line {line}: {type(error).__name__}: {reason}{'' if reason.endswith(('.', '?')) else '.'}"


def first_line(function: object) -> int:
    return int(getattr(getattr(function, "__code__", None), "co_firstlineno", 1))


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """The file may import its neighbours. They are forgotten afterwards, since two folders can use one name."""
    before = set(sys.modules)
    no_bytecode = sys.dont_write_bytecode
    sys.path.append(str(folder))
    sys.dont_write_bytecode = True  # the folder is the user's
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = no_bytecode
        for name in set(sys.modules) - before:
            if (folder / f"{name}.py").is_file():
                del sys.modules[name]


@contextmanager
def printing_to_stderr() -> Iterator[None]:
    """Standard output carries MCP messages or JSON. Unlike `redirect_stdout`, threads may leave in any order."""
    with _switching:
        _set_aside.append(sys.stdout)
        sys.stdout = sys.stderr
    try:
        yield
    finally:
        with _switching:
            sys.stdout = _set_aside.pop()

"""Importing slow modules when they are first needed, from any thread."""

import importlib
import threading
from functools import cache
from types import ModuleType

# Two threads that enter one package by different modules can deadlock, or find it half made.
_one_at_a_time = threading.RLock()


@cache
def load(module: str) -> ModuleType:
    with _one_at_a_time:
        return importlib.import_module(module)

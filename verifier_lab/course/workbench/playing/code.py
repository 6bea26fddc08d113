"""A student's code, loaded as the grader loads a file."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from verifier_lab.common.loading import run_source


@contextmanager
def loaded(file_name: str, source: str) -> Iterator[ModuleType]:
    """Anew each time, so that nothing is left from an earlier try."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, file_name)
        path.write_text(source, encoding="utf-8")
        yield run_source(path, source)


def path_of(module: ModuleType) -> Path:
    return Path(module.__file__ or "")

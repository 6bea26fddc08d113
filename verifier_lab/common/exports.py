"""A package's public names, each loaded when it is first asked for. So one name does not bring the whole package."""

from collections.abc import Callable, Mapping
from importlib import import_module


def exported_from(modules: Mapping[str, str]) -> Callable[[str], object]:
    """A `__getattr__` for the package. Each module is given with its names, separated by spaces."""

    def find(name: str) -> object:
        for module, names in modules.items():
            if name in names.split():
                return getattr(import_module(module), name)
        raise AttributeError(name)

    return find

"""Names that a package imports at their first use, so that importing it stays quick."""

import sys
from collections.abc import Callable, Collection, Mapping
from importlib import import_module
from typing import Any


def late_names(package: str, by_module: Mapping[str, Collection[str]]) -> Callable[[str], Any]:
    """The package's `__getattr__`."""

    def load(name: str) -> Any:
        for module, names in by_module.items():
            if name in names:
                value = getattr(import_module(f"{package}.{module}"), name)
                setattr(sys.modules[package], name, value)
                return value
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return load

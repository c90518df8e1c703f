"""One selection for each protocol. Every module here exports one, as `SELECTION`."""

from importlib import import_module
from pkgutil import iter_modules

from schemas.selection import Selection

SELECTIONS: list[Selection] = [
    import_module(f"{__name__}.{module.name}").SELECTION for module in iter_modules(__path__)
]

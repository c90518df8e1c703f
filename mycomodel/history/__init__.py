"""Checking, changing, storing and importing histories. Nothing here does I/O."""

from mycomodel.history.storage import dumps, loads
from mycomodel.history.transforms import omit_last, repair, without_replay
from mycomodel.history.trimming import estimate_tokens, trim
from mycomodel.history.validation import validate

__all__ = [
    "dumps",
    "estimate_tokens",
    "loads",
    "omit_last",
    "repair",
    "trim",
    "validate",
    "without_replay",
]

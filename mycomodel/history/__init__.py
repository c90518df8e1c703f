"""Checking, changing, storing and converting histories. Nothing here does I/O."""

from mycomodel.history.exporting import to_openai
from mycomodel.history.importing import ImportedHistory, from_anthropic, from_openai
from mycomodel.history.storage import dumps, from_builtins, loads, to_builtins
from mycomodel.history.transforms import omit_last, repair, without_replay
from mycomodel.history.trimming import estimate_tokens, split, trim
from mycomodel.history.validation import validate

__all__ = [
    "ImportedHistory",
    "dumps",
    "estimate_tokens",
    "from_anthropic",
    "from_builtins",
    "from_openai",
    "loads",
    "omit_last",
    "repair",
    "split",
    "to_builtins",
    "to_openai",
    "trim",
    "validate",
    "without_replay",
]

"""Checking, changing, storing and importing histories. Nothing here does I/O."""

from mycomodel.history.importing import ImportedHistory, from_anthropic, from_openai
from mycomodel.history.storage import dumps, loads
from mycomodel.history.transforms import omit_last, repair, without_replay
from mycomodel.history.trimming import estimate_tokens, trim
from mycomodel.history.validation import validate

__all__ = [
    "ImportedHistory",
    "dumps",
    "estimate_tokens",
    "from_anthropic",
    "from_openai",
    "loads",
    "omit_last",
    "repair",
    "trim",
    "validate",
    "without_replay",
]

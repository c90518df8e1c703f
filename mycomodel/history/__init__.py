"""Checking, changing, storing and converting histories. Nothing here does I/O."""

from typing import TYPE_CHECKING

from mycomodel._util.late_imports import late_names

if TYPE_CHECKING:
    from mycomodel.history.exporting import to_openai
    from mycomodel.history.importing import ImportedHistory, from_anthropic, from_openai
    from mycomodel.history.storage import dumps, from_builtins, loads, to_builtins
    from mycomodel.history.transforms import omit_last, repair, without_replay
    from mycomodel.history.trimming import estimate_tokens, split, trim
    from mycomodel.history.validation import validate
else:
    _LATE = {
        "exporting": ("to_openai",),
        "importing": ("ImportedHistory", "from_anthropic", "from_openai"),
        "storage": ("dumps", "from_builtins", "loads", "to_builtins"),
        "transforms": ("omit_last", "repair", "without_replay"),
        "trimming": ("estimate_tokens", "split", "trim"),
        "validation": ("validate",),
    }
    __getattr__ = late_names(__name__, _LATE)

    def __dir__():
        return __all__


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

"""Tools for testing code that uses mycomodel.

Only `histories`, `check_transform` and `strategies` need the `mycomodel[testing]` extra.
"""

from .fake.request import Request
from .provider import FakeProvider
from .script import (
    Commentary,
    Cut,
    HttpError,
    RawCall,
    Refusal,
    Script,
    Stall,
    Step,
    StreamError,
    Turn,
    WebSearch,
)
from .scripted_model import Call, ScriptedModel
from .transforms import check_transform, histories

__all__ = [
    "Call",
    "Commentary",
    "Cut",
    "FakeProvider",
    "HttpError",
    "RawCall",
    "Refusal",
    "Request",
    "Script",
    "ScriptedModel",
    "Stall",
    "Step",
    "StreamError",
    "Turn",
    "WebSearch",
    "check_transform",
    "histories",
]

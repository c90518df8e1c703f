"""Tools for testing code that uses mycomodel.

Only `histories`, `check_transform` and `strategies` need the `mycomodel[testing]` extra.
"""

from mycomodel.testing.fake.request import Request
from mycomodel.testing.provider import FakeProvider
from mycomodel.testing.script import (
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
from mycomodel.testing.scripted_model import Call, ScriptedModel
from mycomodel.testing.transforms import check_transform, histories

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

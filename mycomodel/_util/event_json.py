"""Events as plain JSON values."""

import re
from functools import cache
from typing import Any

from mycomodel._util import json_text


def tagged(event: object, fields: object) -> dict[str, Any]:
    """The fields of a struct or a dict, and as their `type` the event's class in snake case."""
    return {"type": _snake_case(type(event).__name__), **json_text.decode(json_text.encode(fields))}


@cache
def _snake_case(name: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower()

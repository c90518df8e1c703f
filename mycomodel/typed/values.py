"""From what a tool returned to text for a model."""

import json
from collections.abc import Collection, Mapping
from typing import Any

import msgspec

from mycomodel._util import json_text
from mycomodel.typed import foreign


def to_text(value: object) -> str:
    """A string as it is, and anything else as JSON. Raises `TypeError` if it has no JSON form."""
    try:
        plain = msgspec.to_builtins(value, str_keys=True, enc_hook=_to_json)
    except RecursionError:
        raise TypeError("a value that contains itself has no JSON form") from None
    if isinstance(plain, str):
        return plain
    # msgspec would write NaN and infinity as null, which tells the model something else.
    return json.dumps(plain, ensure_ascii=False, separators=(",", ":"))


def _to_json(value: Any) -> Any:
    if isinstance(value, str | int | float):
        return json_text.plain_scalar(value)
    if hasattr(value, "tolist"):  # NumPy's arrays and scalars.
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    # A table is a collection too, but only of its column names.
    if isinstance(value, Collection) and not hasattr(value, "keys"):
        return list(value)
    return foreign.to_json(value)

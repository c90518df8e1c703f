"""The types that msgspec leaves to hooks: pydantic's, paths and `object`.

pydantic is never imported. If a type is made of its parts, the caller has loaded it.
"""

import sys
from contextlib import suppress
from dataclasses import is_dataclass
from pathlib import PurePath
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from mycomodel._util import json_text
from mycomodel._util.json_schema import Schema


def schema_for(kind: Any, ref_template: str) -> Schema:
    """Raises `TypeError` for a type that has no JSON form."""
    if _is_model(kind):
        schema: Schema = kind.model_json_schema(ref_template=ref_template)
        return schema
    if _is_path(kind):
        return {"type": "string"}
    if kind is object:
        return {}
    raise TypeError(_no_json_form(kind))


def from_json(kind: Any, value: Any) -> Any:
    """A `dec_hook`. msgspec reports a `TypeError` as bad data, so a bad type is another error."""
    if _is_model(kind):
        try:
            # As JSON, or a strict model would refuse a string for a date and a list for a tuple.
            return kind.model_validate_json(json_text.encode(value))
        except ValueError as error:
            raise ValueError(_faults_of(error)) from None
    if _is_path(kind):
        if not isinstance(value, str):
            raise ValueError("Expected `str`")
        return kind(value)
    if kind is object:
        return value
    raise NotImplementedError(_no_json_form(kind))


def to_json(value: Any) -> Any:
    """An `enc_hook`."""
    if _is_model(type(value)):
        return value.model_dump(mode="json", by_alias=True)
    if isinstance(value, PurePath):
        return str(value)
    raise TypeError(_no_json_form(type(value)))


def for_msgspec(hint: Any) -> Any:
    """The hint, or a stand-in that acts as a model if only pydantic can make sense of it."""
    if "pydantic" not in sys.modules or not _needs_pydantic(hint, set()):
        return hint
    adapter = sys.modules["pydantic"].TypeAdapter(hint)
    methods = {
        "model_json_schema": adapter.json_schema,
        "model_validate_json": adapter.validate_json,
    }
    return _StandIn("StandIn", (), methods)


def is_constraint(value: object) -> bool:
    """Whether this is a `Field`, a validator or another mark that only pydantic reads."""
    kind = type(value)
    home = kind.__module__.partition(".")[0]
    return home in ("pydantic", "annotated_types") and not isinstance(value, type)


class _StandIn(type):
    def __instancecheck__(cls, value: object) -> bool:
        return True  # msgspec checks what a hook returns.


def _needs_pydantic(hint: Any, seen: set[type]) -> bool:
    args = get_args(hint)
    if get_origin(hint) in (Union, UnionType):
        members = [member for member in args if member is not NoneType]
        if len(members) > 1 and any(map(_is_model, members)):
            return True
    own_rules = hasattr(hint, "__get_pydantic_core_schema__") or hasattr(
        hint, "__pydantic_config__"
    )
    if (own_rules and not _is_model(hint)) or is_constraint(hint):
        return True
    if isinstance(hint, type) and is_dataclass(hint) and hint not in seen:
        seen.add(hint)
        with suppress(NameError):  # msgspec will report it.
            args = tuple(get_type_hints(hint, include_extras=True).values())
    return any(_needs_pydantic(arg, seen) for arg in args)


def _is_model(kind: Any) -> bool:
    return hasattr(kind, "model_json_schema") and hasattr(kind, "model_validate_json")


def _is_path(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, PurePath)


def _no_json_form(kind: Any) -> str:
    return f"the type {getattr(kind, '__name__', kind)} has no JSON form"


def _faults_of(error: Any) -> str:
    """pydantic's own wording holds links and Python reprs, which only distract a model."""
    if not hasattr(error, "errors"):
        return str(error)
    faults = []
    for fault in error.errors():
        place = ".".join(map(str, fault["loc"]))
        faults.append(f"`{place}`: {fault['msg']}" if place else fault["msg"])
    return "; ".join(faults)

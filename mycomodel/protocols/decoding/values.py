"""Checks on the parts of an event that were read as plain JSON."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar, get_args

import msgspec

from mycomodel._util import json_text
from mycomodel.errors import MalformedResponseError

T = TypeVar("T")

_OUTPUT_FIELD = (
    r"(?i)(?<!con)text|content(?!_(filter|type))|delta|argument|json|thinking|reasoning(?!_effort)"
    r"|transcript|refusal|^(token|answer|completion|output|response|data)$"
)
_DEEPEST_SEARCH = 8


def by_tag(union: Any) -> dict[str, type[Any]]:
    return {member.__struct_config__.tag: member for member in get_args(union)}


def has_tag(value: Mapping[str, Any], tags: Mapping[str, type]) -> bool:
    tag = value.get("type")
    return isinstance(tag, str) and tag in tags


def convert_or_fail(value: object, into: type[T]) -> T:
    try:
        return msgspec.convert(value, into, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise MalformedResponseError(f"the reply is malformed: {error}") from None


def require_storable(value: T) -> T:
    """A provider's own value, checked so that it can be stored and sent back."""
    try:
        json_text.check(value)
    except ValueError as error:
        raise MalformedResponseError(f"the reply holds {error}") from None
    return value


def arguments_text(arguments: object) -> str:
    """A call's arguments that came as a value. Their depth is checked when the reply is judged."""
    encoded = json_text.encode(arguments)
    if b"null" in encoded:  # NaN and infinity are written so too.
        require_storable(arguments)
    return encoded.decode()


def may_carry_output(value: object, depth: int = 0) -> bool:
    """Whether JSON that we do not understand has text or a call where a protocol would put one."""
    if depth > _DEEPEST_SEARCH:
        return False
    if isinstance(value, list):
        return any(may_carry_output(entry, depth + 1) for entry in value)
    if not isinstance(value, dict):
        return False
    if value.get("name") and not value.keys().isdisjoint(("arguments", "args", "input")):
        return True
    return any(
        re.search(_OUTPUT_FIELD, name)
        if isinstance(field, str)
        else may_carry_output(field, depth + 1)
        for name, field in value.items()
        if field
    )


def require_arguments_in(field: str | None, call: Mapping[str, Any]) -> None:
    """Arguments under another name must not leave a call that seems to have none."""
    if not (field and call.get(field)):
        for name in ("arguments", "args", "parameters", "params", "input"):
            if call.get(name):
                raise unsupported_output(f"a call whose arguments are in the wrong field ({name})")


def unsupported_output(what: object) -> MalformedResponseError:
    return MalformedResponseError(f"the reply holds output that cannot be represented: {what}")

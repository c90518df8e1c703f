"""Type checks for the constructors of public values, which msgspec itself does not check."""

from collections.abc import Iterable
from enum import StrEnum
from types import UnionType
from typing import get_args

from msgspec import Struct
from msgspec.structs import force_setattr

Kind = type | UnionType


def require(owner: Struct, field: str, kind: Kind) -> None:
    """Raise `TypeError` unless the field holds a `kind`."""
    value = getattr(owner, field)
    if not isinstance(value, kind):
        raise _wrong_kind(owner, field, f"be {_describe(kind)}", value)


def require_each(owner: Struct, field: str, kind: Kind) -> None:
    """Keep the field as a tuple; raise `TypeError` unless each item is a `kind`."""
    items = getattr(owner, field)
    if type(items) is not tuple:
        if isinstance(items, str | bytes | dict) or not isinstance(items, Iterable):
            raise _wrong_kind(owner, field, f"be a sequence of {_describe(kind)}", items)
        items = tuple(items)
        force_setattr(owner, field, items)
    for item in items:
        if not isinstance(item, kind):
            raise _wrong_kind(owner, field, f"hold only {_describe(kind)}", item)


def require_member(owner: Struct, field: str, enum: type[StrEnum]) -> None:
    """Keep the field as a member of a string enum, which may be given by its value."""
    value = getattr(owner, field)
    if not isinstance(value, str):
        raise _wrong_kind(owner, field, f"be {enum.__name__}", value)
    force_setattr(owner, field, member_of(enum, value))


def member_of(enum: type[StrEnum], value: str) -> StrEnum:
    try:
        return enum(value)
    except ValueError:
        raise ValueError(
            f"{value!r} is no {enum.__name__}; use one of: {', '.join(enum)}"
        ) from None


def _describe(kind: Kind) -> str:
    names = (member.__name__ for member in get_args(kind) or (kind,))
    return " or ".join(names).replace("NoneType", "None")


def _wrong_kind(owner: Struct, field: str, rule: str, value: object) -> TypeError:
    # Only the type is named: the value may be a secret.
    return TypeError(f"{type(owner).__name__}.{field} must {rule}, not {type(value).__name__}")

"""The words in which a selection says what we send and read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

Schema = dict[str, Any]

STRING: Schema = {"type": "string"}
INTEGER: Schema = {"type": "integer"}
NUMBER: Schema = {"type": "number"}
OBJECT: Schema = {"type": "object"}
ANY: Schema = {}


def list_of(items: Schema) -> Schema:
    return {"type": "array", "items": items}


@dataclass(frozen=True, eq=False)
class Struct:
    """One object of the wire format, found by its place and its tag, never by an SDK's name.

    Attributes:
        name: The class to generate.
        fields: The fields that we take as upstream types them; objects in them stay dicts. What
            we read is optional unless it is marked with `!`. What we send follows upstream,
            unless it is marked with `?`.
        tag: The `type` or `role` that picks it from a union. Several tags, apart by spaces,
            merge those members into one struct.
        nested: The fields whose objects are structs, marked in the same way.
        overlay: Fields that upstream lacks or types otherwise, which real servers use.
        upstream: False for a struct that is wholly an overlay.
        deferred: Fields of this type are read as plain JSON and converted afterwards, so that an
            odd value cannot cost the event.
    """

    name: str
    fields: str = ""
    tag: str = ""
    nested: Mapping[str, "Choice"] = field(default_factory=dict)
    overlay: Mapping[str, "Schema | Struct | list[Schema | Struct | list[Struct]]"] = field(
        default_factory=dict
    )
    upstream: bool = True
    deferred: bool = False


@dataclass(frozen=True, eq=False)
class Union:
    """A choice of structs.

    Attributes:
        passes_dicts: We also send objects here that we pass on as written.
        deferred: The field is read as a dict and converted to the union afterwards, so that a
            member which we do not know costs nothing and can be kept.
        skips_rest: Each other upstream member becomes an empty struct, which is quick to skip.
    """

    name: str
    members: list[Struct]
    passes_dicts: bool = False
    deferred: bool = False
    skips_rest: bool = False


Choice = Struct | Union


@dataclass(frozen=True)
class Selection:
    """One protocol. Each root is named as in `upstream.ROOTS`; only `request` is sent."""

    module: str
    roots: dict[str, Choice]
    documents: Callable[[], dict[str, Schema]] | None = None
    """The whole upstream schema of each root, where that is not an SDK type in `upstream.ROOTS`."""

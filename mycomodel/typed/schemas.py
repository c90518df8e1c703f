"""The JSON Schema of a type."""

import re
from functools import lru_cache
from typing import Any

import msgspec
import msgspec.inspect as info

from mycomodel._util import json_text
from mycomodel._util.json_schema import Schema, inline
from mycomodel.typed import foreign

WRAPPER_KEY = "value"
"""Providers want an object at the root, so any other type is asked for under this key."""

_TOOL_REPEATS = 2000
"""A tool's shared type is written out at each use, unless that takes more bytes than this."""


def schema_of(hint: Any) -> Schema:
    """A new copy of the schema to ask for. Raises `TypeError` if the type has no JSON form."""
    schema = _cached_schema(hint, repeats=0)
    if schema.get("type") == "object":
        return schema
    definitions = {"$defs": schema.pop("$defs")} if "$defs" in schema else {}
    properties = {WRAPPER_KEY: schema}
    return {"type": "object", "properties": properties, "required": [WRAPPER_KEY], **definitions}


def is_wrapped(hint: Any) -> bool:
    """Whether `schema_of` asks for the type under `WRAPPER_KEY`."""
    return _cached_schema(hint, repeats=0).get("type") != "object"


def describe_type(hint: Any) -> tuple[str, str, Schema]:
    """The name, description and input schema of a tool whose input is of this type."""
    schema = _cached_schema(hint, _TOOL_REPEATS)
    if schema.get("type") != "object":
        raise TypeError(
            f"a tool's input is a JSON object, and {_name_of(hint)} is not;"
            " use a struct, dataclass, TypedDict or pydantic model"
        )
    title = schema.pop("title", None) or _name_of(hint)
    return re.sub(r"[^\w-]+", "_", title).strip("_"), schema.pop("description", ""), schema


def build_schema(hint: Any, repeats: int = _TOOL_REPEATS) -> Schema:
    """The schema of any type, uncached. Raises `TypeError` if it has no JSON form."""
    # Each foreign schema gets a place of its own, so that names of definitions cannot clash.
    places: list[Schema] = []
    refs: dict[type, str] = {}

    def hook(kind: type) -> Schema:
        # Stored signatures cover tools in which each use of a recursive model has its own name.
        if kind not in refs or (repeats and _is_recursive(kind)):
            refs[kind] = f"#/definitions/{len(places)}"
            places.append(foreign.schema_for(kind, refs[kind] + "/$defs/{model}"))
        return {"$ref": refs[kind]}

    try:
        hint = foreign.for_msgspec(hint)
        schema = msgspec.json.schema(hint, schema_hook=hook)
    except (NameError, RuntimeError) as error:  # An unresolved annotation, or pydantic's refusal.
        raise TypeError(str(error)) from error
    _amend(info.type_info(hint), schema, schema.get("$defs", {}), set())
    copy: Schema = json_text.decode(
        json_text.encode(inline(schema | {"definitions": places}, repeats).schema)
    )
    return copy


def _is_recursive(kind: type) -> bool:
    return bool(inline(foreign.schema_for(kind, "#/$defs/{model}")).recursive)


def _cached_schema(hint: Any, repeats: int) -> Schema:
    try:
        hash(hint)
    except TypeError:
        encode = _encoded_schema.__wrapped__
    else:
        encode = _encoded_schema
    schema: Schema = json_text.decode(encode(hint, repeats))
    return schema


@lru_cache(maxsize=256, typed=True)
def _encoded_schema(hint: Any, repeats: int) -> bytes:
    """Kept as bytes, which no caller can change."""
    try:
        return json_text.encode(build_schema(hint, repeats))
    except TypeError as error:
        raise TypeError(f"{_name_of(hint)} has no JSON Schema: {error}") from error


def _amend(kind: info.Type, node: Any, defs: Schema, seen: set[tuple[int, int]]) -> None:
    """Add what msgspec leaves out and a model needs: formats of times, and a TypedDict's order."""
    if isinstance(node, dict) and "$ref" in node:
        node = defs.get(node["$ref"].removeprefix("#/$defs/"))
    if not isinstance(node, dict) or (id(kind), id(node)) in seen:
        return
    seen.add((id(kind), id(node)))
    # Every member of a union meets every branch, but only its own has the right shape.
    pairs = [(kind, branch) for branch in node.get("anyOf", ())]
    properties = node.get("properties", {})
    match kind:
        case info.Metadata():
            pairs.append((kind.type, node))
        case info.UnionType():
            pairs += [(member, node) for member in kind.types]
        case info.CollectionType():
            pairs.append((kind.item_type, node.get("items")))
        case info.TupleType():
            pairs += zip(kind.item_types, node.get("prefixItems", ()), strict=False)
        case info.DictType():
            pairs.append((kind.value_type, node.get("additionalProperties")))
        case info.DateTimeType() if node.get("type") == "string":
            node.setdefault("format", "date-time-local" if kind.tz is False else "date-time")
        case info.TimeType() if node.get("type") == "string":
            node.setdefault("format", "partial-time")
        case info.StructType() if kind.tag_field in properties and (
            properties[kind.tag_field] != {"enum": [kind.tag]}
        ):
            pass
        case info.StructType() | info.DataclassType() | info.TypedDictType() if properties:
            pairs += [(field.type, properties.get(field.encode_name)) for field in kind.fields]
            if isinstance(kind, info.TypedDictType):
                # A model writes the fields in this order, so reasons must stay before verdicts.
                order = getattr(kind.cls, "__origin__", kind.cls).__annotations__
                node["properties"] = {name: properties[name] for name in order}
        case info.StructType() | info.NamedTupleType():
            fields = [field.type for field in reversed(kind.fields)]  # A tag may come first.
            pairs += zip(fields, reversed(node.get("prefixItems", ())), strict=False)
    for child, child_node in pairs:
        _amend(child, child_node, defs, seen)


def _name_of(hint: Any) -> str:
    return hint.__name__ if isinstance(hint, type) else repr(hint)

"""Walking, merging and inlining JSON Schemas. Nothing here changes its input."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
from urllib.parse import unquote

from mycomodel._util import json_text

Schema = dict[str, Any]

ANNOTATIONS = frozenset({"title", "description", "default", "examples", "deprecated"})
"""The keywords that describe a value without constraining it."""

_NAME_SCHEMAS = frozenset({"properties", "patternProperties", "dependentSchemas"})
_HOLD_SCHEMAS = frozenset(
    {"anyOf", "oneOf", "allOf", "not", "if", "then", "else"}
    | {"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"}
    | {"additionalProperties", "unevaluatedProperties", "propertyNames"}
)
_BOOKKEEPING = frozenset({"$defs", "definitions", "$schema", "$id", "$comment"})

# Definitions that each use the next one twice would double the size at every level.
_MAX_REPEATED_BYTES = 20_000


class Inlined(NamedTuple):
    """A schema whose root is no `$ref`. Parts of it may be shared, so copy before changing it."""

    schema: Schema
    is_recursive: bool


def inline(root: Mapping[str, Any]) -> Inlined:
    """Put each definition where it is used; `$defs` keeps those that recur or are very large.

    Raises `ValueError` for a `$ref` that leads nowhere in the schema.
    """
    expanded: dict[str, Schema | None] = {}  # None while the definition is being expanded.
    kept: dict[str, str] = {}
    is_recursive = False

    def expand(node: Mapping[str, Any], at_root: bool = False) -> Schema:
        nonlocal is_recursive
        own = _with_tags_required(_map_subschemas(node, expand))
        if not isinstance(ref := own.pop("$ref", None), str):
            return own
        if ref not in expanded:
            expanded[ref] = None
            expanded[ref] = expand(_resolve(root, ref), at_root)
        elif expanded[ref] is None or len(json_text.encode(expanded[ref])) > _MAX_REPEATED_BYTES:
            is_recursive |= expanded[ref] is None
            kept.setdefault(ref, _free_name(ref, {*kept.values()}))
        if (target := expanded[ref]) is None or (ref in kept and not at_root):
            return {"$ref": f"#/$defs/{kept[ref]}", **own}
        return merge(target, own)

    schema = expand(root, at_root=True)
    if kept:
        schema["$defs"] = {name: expanded[ref] for ref, name in kept.items()}
    return Inlined(schema, is_recursive)


def merge(first: Schema, second: Schema) -> Schema:
    """The schema of what fits both: flat if their keywords agree, and else an `allOf`.

    The annotations of `second` win.
    """
    both = first | second
    for key in first.keys() & second.keys() - ANNOTATIONS:
        ours, theirs = first[key], second[key]
        if key == "required":
            both[key] = [*dict.fromkeys([*ours, *theirs])]
        elif key == "properties":
            twice = [name for name in ours if theirs.get(name, ours[name]) != ours[name]]
            both[key] = ours | theirs | {n: {"allOf": [ours[n], theirs[n]]} for n in twice}
        elif ours != theirs:
            return {"allOf": [first, second]}
    for part in (first, second):
        closed = part.get("additionalProperties", True) is not True
        if closed and len(part.get("properties", ())) != len(both.get("properties", ())):
            return {"allOf": [first, second]}
    return both


def _map_subschemas(node: Mapping[str, Any], change: Callable[[Schema], Schema]) -> Schema:
    """Only keywords are followed, so a property or a default may look like anything."""

    def visit(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [visit(item) for item in value]
        return change(value) if isinstance(value, dict) else value

    mapped: Schema = {}
    for key, value in node.items():
        if key in _NAME_SCHEMAS:
            mapped[key] = {name: visit(child) for name, child in value.items()}
        elif key not in _BOOKKEEPING:
            mapped[key] = visit(value) if key in _HOLD_SCHEMAS else value
    return mapped


def _with_tags_required(node: Schema) -> Schema:
    """A discriminator points at definitions that are gone. What it means is: give the tag."""
    if isinstance(tag := node.pop("discriminator", None), dict) and "propertyName" in tag:
        for key in node.keys() & {"anyOf", "oneOf"}:
            node[key] = [merge(branch, {"required": [tag["propertyName"]]}) for branch in node[key]]
    return node


def _resolve(root: Mapping[str, Any], ref: str) -> Mapping[str, Any]:
    start, *steps = unquote(ref).split("/")
    node: Any = root if start == "#" else None
    for step in steps:
        if isinstance(node, list):
            node = {str(index): item for index, item in enumerate(node)}
        name = step.replace("~1", "/").replace("~0", "~")
        node = node.get(name) if isinstance(node, Mapping) else None
    if not isinstance(node, Mapping):
        raise ValueError(f"the $ref {ref!r} leads to no definition in the schema")
    return node


def _free_name(ref: str, taken: set[str]) -> str:
    name = re.sub(r"\W", "_", ref.rpartition("/")[2].replace("#", "Root"), flags=re.ASCII)
    while name in taken:
        name += "_"
    return name

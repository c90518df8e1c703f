"""Walking, merging and inlining JSON Schemas. Nothing here changes its input."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple
from urllib.parse import unquote

from mycomodel._util import json_text

Schema = dict[str, Any]

ANNOTATIONS = frozenset({"title", "description", "default", "examples", "deprecated"})
"""The keywords that describe a value without constraining it."""

_NAME_SCHEMAS = frozenset(
    {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
)
_HOLD_SCHEMAS = frozenset(
    {"anyOf", "oneOf", "allOf", "not", "if", "then", "else"}
    | {"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"}
    | {"additionalProperties", "unevaluatedProperties", "propertyNames"}
)
_HAVE_SUBSCHEMAS = _NAME_SCHEMAS | _HOLD_SCHEMAS
_BOOKKEEPING = frozenset({"$defs", "definitions", "$schema", "$id", "$comment"})


class Inlined(NamedTuple):
    """A schema whose root is no `$ref`. Parts of it may be shared, so copy before changing it."""

    schema: Schema
    recursive: frozenset[str]
    """The names in `$defs` through which a type contains itself."""


def inline(root: Mapping[str, Any], repeats: int = 0, missing: Schema | None = None) -> Inlined:
    """Put each definition where it is used; `$defs` keeps those that recur or are shared.

    A shared one is inlined too if its further uses take at most `repeats` bytes. `missing` stands
    in for a `$ref` that leads nowhere in the schema, which otherwise raises `ValueError`.
    """
    targets, uses = _find_definitions(root, missing)
    expanded: dict[str, Schema | None] = {}  # None while the definition is being expanded.
    kept: dict[str, str] = {}
    names, recursive = Names(), set()

    def keep(ref: str) -> str:
        if ref not in kept:
            kept[ref] = names.add(ref.rpartition("/")[2].replace("#", "Root"))
        return kept[ref]

    def expand(node: Mapping[str, Any], at_root: bool = False) -> Schema:
        own = _with_tags_required(map_subschemas(_without_bookkeeping(node), expand))
        if not isinstance(ref := own.pop("$ref", None), str):
            return own
        if ref not in expanded:
            expanded[ref] = None
            expanded[ref] = expand(targets[ref], at_root)
            if uses[ref] > 1 and (uses[ref] - 1) * len(json_text.encode(expanded[ref])) > repeats:
                keep(ref)
        elif expanded[ref] is None:
            recursive.add(keep(ref))
        if (target := expanded[ref]) is None or (ref in kept and not at_root):
            return {"$ref": f"#/$defs/{kept[ref]}", **own}
        return merge(target, own)

    schema = expand(root, at_root=True)
    if kept:
        schema["$defs"] = {name: expanded[ref] for ref, name in kept.items()}
    return Inlined(schema, frozenset(recursive))


def has_broken_pointer(root: Mapping[str, Any]) -> bool:
    """Whether a `$ref` in use points to a place that the schema does not have."""
    missing: Schema = {}
    targets, _ = _find_definitions(root, missing)
    return any(target is missing and ref.startswith("#/") for ref, target in targets.items())


class Names:
    """Names for `$defs` that differ from each other and need no escaping in a `$ref`."""

    def __init__(self) -> None:
        self._uses = Counter[str]()

    def add(self, wanted: str) -> str:
        name = stem = re.sub(r"\W", "_", wanted, flags=re.ASCII)
        while self._uses[name]:
            name = f"{stem}_" if self._uses[stem] == 1 else f"{stem}_{self._uses[stem]}"
            self._uses[stem] += 1
        self._uses[name] += 1
        return name


def definition_name(ref: str) -> str:
    """The key in `$defs` that a `$ref` of an inlined schema stands for."""
    return ref.removeprefix("#/$defs/")


def distinct(values: Iterable[Any]) -> list[Any]:
    """The first of each JSON value, in order."""
    first: dict[bytes, Any] = {}
    for value in values:
        first.setdefault(json_text.encode_sorted(value), value)
    return [*first.values()]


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


def map_subschemas(node: Mapping[str, Any], change: Callable[[Schema], Schema]) -> Schema:
    """Only keywords are followed, so a property or a default may look like anything."""
    mapped = {**node}
    for key in node:
        if key not in _HAVE_SUBSCHEMAS or (value := node[key]) is None:
            continue
        if key in _NAME_SCHEMAS:
            mapped[key] = {name: _map_value(child, change) for name, child in value.items()}
        else:
            mapped[key] = _map_value(value, change)
    return mapped


def _map_value(value: Any, change: Callable[[Schema], Schema]) -> Any:
    if isinstance(value, dict):
        return change(value)
    if isinstance(value, list | tuple):
        return [_map_value(item, change) for item in value]
    return value


def _without_bookkeeping(node: Mapping[str, Any]) -> Mapping[str, Any]:
    if _BOOKKEEPING.isdisjoint(node):
        return node
    return {key: value for key, value in node.items() if key not in _BOOKKEEPING}


def _find_definitions(
    root: Mapping[str, Any], missing: Schema | None
) -> tuple[dict[str, Mapping[str, Any]], Counter[str]]:
    """What each `$ref` that is in use leads to, and how often it is written."""
    targets: dict[str, Mapping[str, Any]] = {}
    uses = Counter[str]()
    waiting = [root]

    def note(node: Schema) -> Schema:
        waiting.append(node)
        return node

    while waiting:
        node = map_subschemas(_without_bookkeeping(waiting.pop()), note)
        if isinstance(ref := node.get("$ref"), str):
            uses[ref] += 1
            if ref not in targets:
                targets[ref] = _resolve(root, ref, missing)
                waiting.append(targets[ref])
    return targets, uses


def _with_tags_required(node: Schema) -> Schema:
    """A discriminator points at definitions that are gone. What it means is: give the tag."""
    if isinstance(tag := node.pop("discriminator", None), dict) and "propertyName" in tag:
        for key in node.keys() & {"anyOf", "oneOf"}:
            node[key] = [merge(branch, {"required": [tag["propertyName"]]}) for branch in node[key]]
    return node


def _resolve(root: Mapping[str, Any], ref: str, missing: Schema | None) -> Mapping[str, Any]:
    start, *steps = unquote(ref).split("/")
    node: Any = root if start in ("#", root.get("$id"), f"{root.get('$id')}#") else None
    for step in steps:
        if isinstance(node, list):
            node = node[int(step)] if step.isdecimal() and int(step) < len(node) else None
        else:
            name = step.replace("~1", "/").replace("~0", "~")
            node = node.get(name) if isinstance(node, Mapping) else None
    if isinstance(node, Mapping):
        return node
    if isinstance(node, bool):
        return {} if node else {"not": {}}
    if missing is None:
        raise ValueError(f"the $ref {ref!r} leads to no definition in the schema")
    return missing

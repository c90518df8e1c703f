"""One plain object in place of a union at the root of a tool's schema.

It has the properties of every branch, and requires those that all branches require. Which of them
go together is then told in words.
"""

from collections.abc import Set
from typing import Any, NamedTuple

from mycomodel._util import json_text
from mycomodel._util.json_schema import (
    ANNOTATIONS,
    Schema,
    definition_name,
    distinct,
    map_subschemas,
    merge,
)

UNIONS = frozenset({"anyOf", "oneOf", "allOf"})


class _Shape(NamedTuple):
    """What a schema says of an object's properties."""

    certain: Schema
    """Those that have this schema in every branch."""
    possible: dict[str, list[Any]]
    """Those that only branches describe, with each schema that they are given."""
    required: list[str]


def flatten_root(schema: Schema, refused: Set[str]) -> tuple[Schema, str]:
    """The schema without the `refused` keywords at its root, and a note of what they said.

    Takes what `inline` gives.
    """
    shape = _shape_of(schema, schema.get("$defs", {}), {})
    choices = {name: _any_of(options) for name, options in shape.possible.items()}
    properties = shape.certain | choices
    # `unevaluatedProperties` would refuse the keys that only the lost branches allowed.
    dropped = {*refused, "unevaluatedProperties"}
    flat = {"type": "object"} | {key: v for key, v in schema.items() if key not in dropped}
    flat["properties"] = properties
    if shape.required:
        flat["required"] = shape.required
    lost = _abridged({key: value for key, value in schema.items() if key in refused}, properties)
    return flat, f"The input also follows this JSON Schema: {json_text.encode(lost).decode()}"


def _shape_of(node: Schema | bool, definitions: Schema, known: dict[str, _Shape]) -> _Shape:
    if isinstance(node, bool):
        return _Shape({}, {}, [])
    parts = [_Shape(node.get("properties", {}), {}, node.get("required", []))]
    if "$ref" in node:
        name = definition_name(node["$ref"])
        if name not in known:
            known[name] = _Shape({}, {}, [])  # For a union that is one of its own branches.
            known[name] = _shape_of(definitions[name], definitions, known)
        parts.append(known[name])
    parts += [_shape_of(part, definitions, known) for part in node.get("allOf", ())]
    for key in ("anyOf", "oneOf"):
        if branches := [branch for branch in node.get(key, ()) if _may_be_object(branch)]:
            parts.append(_either([_shape_of(branch, definitions, known) for branch in branches]))
    return _all_of(parts)


def _may_be_object(node: Schema | bool) -> bool:
    return node if isinstance(node, bool) else "object" in node.get("type", "object")


def _all_of(parts: list[_Shape]) -> _Shape:
    certain = _pooled([_as_options(part.certain) for part in parts])
    possible = _pooled([part.possible for part in parts])
    return _Shape(
        {name: _merged(options) for name, options in certain.items()},
        {name: options for name, options in possible.items() if name not in certain},
        [*dict.fromkeys(name for part in parts for name in part.required)],
    )


def _either(branches: list[_Shape]) -> _Shape:
    options = _pooled([_as_options(branch.certain) | branch.possible for branch in branches])
    everywhere = set(options).intersection(*(branch.certain for branch in branches))
    required = set(branches[0].required).intersection(*(branch.required for branch in branches))
    same = {name: found[0] for name, found in options.items() if len(found) == 1}
    certain = {name: node for name, node in same.items() if name in everywhere}
    return _Shape(
        certain,
        {name: found for name, found in options.items() if name not in certain},
        [name for name in branches[0].required if name in required],
    )


def _as_options(properties: Schema) -> dict[str, list[Any]]:
    return {name: [node] for name, node in properties.items()}


def _pooled(groups: list[dict[str, list[Any]]]) -> dict[str, list[Any]]:
    pooled: dict[str, list[Any]] = {}
    for group in groups:
        for name, options in group.items():
            pooled.setdefault(name, []).extend(options)
    return {name: distinct(options) for name, options in pooled.items()}


def _merged(parts: list[Any]) -> Any:
    """Where the parts disagree, the first stands for them: it allows more, never less."""
    first, *others = parts
    for other in others:
        if isinstance(first, dict) and isinstance(other, dict):
            first = first if "allOf" in (both := merge(first, other)) else both
    return first


def _any_of(options: list[Any]) -> Any:
    if len(options) == 1:
        return options[0]
    if not all(map(_is_tag, options)):
        return {"anyOf": options}
    tags = [tag for node in options for tag in node.get("enum") or [node["const"]]]
    return {"type": "string", "enum": [*dict.fromkeys(tags)]}


def _is_tag(node: Any) -> bool:
    if not isinstance(node, dict) or node.keys() - ANNOTATIONS - {"type", "const", "enum"}:
        return False
    return all(isinstance(tag, str) for tag in node.get("enum") or [node.get("const")])


def _abridged(node: Schema, said: Schema) -> Schema:
    """The union without the schemas of properties that the flat object gives word for word."""
    abridged = node | map_subschemas(
        {key: node[key] for key in node if key in UNIONS}, lambda branch: _abridged(branch, said)
    )
    if "properties" in node:
        abridged["properties"] = {
            name: {} if said.get(name) == child else child
            for name, child in node["properties"].items()
        }
    return abridged

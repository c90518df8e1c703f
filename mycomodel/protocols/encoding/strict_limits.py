"""The sizes that OpenAI allows a strict schema."""

from collections.abc import Iterator

from mycomodel._util.json_schema import Schema, definition_name

_MAX_LEVELS = 10
_MAX_PROPERTIES = 5000
_MAX_ENUM_VALUES = 1000
_MAX_CHARACTERS = 120_000
_LARGE_ENUM = 250
_MAX_LARGE_ENUM_CHARACTERS = 15_000


def fits_openai_limits(schema: Schema) -> bool:
    """Takes a strict schema. A definition counts once, however often it is used."""
    definitions = schema.get("$defs", {})
    nodes = [node for top in (schema, *definitions.values()) for node in _walk(top)]
    names = [name for node in nodes for name in node.get("properties", ())]
    enums = [node["enum"] for node in nodes if "enum" in node]
    characters = _length([*names, *definitions]) + sum(map(_length, enums))
    return (
        len(names) <= _MAX_PROPERTIES
        and sum(map(len, enums)) <= _MAX_ENUM_VALUES
        and characters <= _MAX_CHARACTERS
        and all(len(e) <= _LARGE_ENUM or _length(e) <= _MAX_LARGE_ENUM_CHARACTERS for e in enums)
        and _levels(schema, definitions, {}) <= _MAX_LEVELS
    )


def _children(node: Schema) -> list[Schema]:
    items = [node["items"]] if "items" in node else []
    return [*node.get("properties", {}).values(), *node.get("anyOf", ()), *items]


def _walk(top: Schema) -> Iterator[Schema]:
    waiting = [top]
    while waiting:
        yield (node := waiting.pop())
        waiting += _children(node)


def _length(values: list[object]) -> int:
    return sum(len(str(value)) for value in values)


def _levels(node: Schema, definitions: Schema, known: dict[str, int]) -> int:
    if "$ref" not in node:
        below = [_levels(child, definitions, known) for child in _children(node)]
        return max(below, default=0) + (1 if "properties" in node else 0)
    name = definition_name(node["$ref"])
    if name not in known:
        known[name] = 0  # Recursion is allowed, and adds no level.
        known[name] = _levels(definitions[name], definitions, known)
    return known[name]

"""Unions, enums and tuples, respelled in the few forms that strict schemas have."""

from typing import Any

from mycomodel._util.json_schema import Schema, definition_name, distinct

BOUNDS = frozenset({"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"})
_TYPE_KEYWORDS = {
    "object": {"properties", "required", "additionalProperties", "patternProperties"},
    "array": {"items", "prefixItems", "additionalItems", "minItems", "maxItems", "uniqueItems"},
    "string": {"format", "pattern", "minLength", "maxLength"},
    "integer": BOUNDS,
    "number": BOUNDS,
}
_ANY_TYPE_KEYWORD = frozenset[str]().union(*_TYPE_KEYWORDS.values())
_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}


class InexpressibleError(ValueError):
    """A sound schema that the strict subset has no words for."""

    def __init__(self, place: str, what: str) -> None:
        super().__init__(f"a strict schema cannot hold {what} (at {place})")


def split_branches(node: Schema, place: str) -> list[Schema]:
    """The alternatives that a node allows; if none, it is left with exactly one `type`."""
    for key in ("anyOf", "oneOf"):
        if "properties" in node and _only_require(node.get(key, ())):
            continue  # "One of these properties" is not worth a copy of the object for each.
        if options := node.pop(key, None):
            # Anthropic refuses constraints beside an anyOf, so each branch gets them.
            return [{"allOf": [node, option]} for option in options]
    if "const" in node:
        node["enum"] = [node.pop("const")]
    kinds = node.get("type") or [
        kind for kind, key in (("object", "properties"), ("array", "items")) if key in node
    ]
    kinds = [kinds] if isinstance(kinds, str) else kinds
    if "enum" in node:
        options = _enum_by_type(node["enum"], kinds, place)
    else:
        options = [{"type": kind} for kind in kinds]
    if not options:
        raise InexpressibleError(place, "a value of any type; say which types it may have")
    if len(options) == 1:
        node |= options[0]
        return []
    return [_keywords_for(option["type"], node) | option for option in options]


def _only_require(options: list[Any]) -> bool:
    return bool(options) and all(isinstance(o, dict) and o.keys() == {"required"} for o in options)


def _enum_by_type(values: list[Any], allowed: list[str], place: str) -> list[Schema]:
    groups: dict[str, list[Any]] = {}
    for value in values:
        if (kind := _JSON_TYPES.get(type(value))) is None:
            raise InexpressibleError(place, "an enum of objects or arrays")
        if kind == "integer" and "number" in allowed:
            kind = "number"
        if kind in allowed or not allowed:
            groups.setdefault(kind, []).append(value)
    return [{"type": kind, "enum": group} for kind, group in groups.items()]


def _keywords_for(kind: str, node: Schema) -> Schema:
    foreign = _ANY_TYPE_KEYWORD.difference(_TYPE_KEYWORDS.get(kind, ()))
    return {key: value for key, value in node.items() if key not in foreign}


def take_items(rest: Schema) -> Schema | bool:
    """What an item may be. Neither provider has tuples, so their order stays in `rest`."""
    items = rest.pop("items", True)
    if isinstance(items, list):  # The older spelling of a tuple.
        rest["prefixItems"], items = items, rest.pop("additionalItems", True)
    if not (positions := rest.get("prefixItems")):
        return items  # type: ignore[no-any-return]
    if isinstance(items, dict):
        positions = [*positions, items]
    else:
        rest.setdefault("maxItems", len(positions))
    kinds = distinct(positions)
    if len(kinds) > 1:
        return {"anyOf": kinds}
    return rest.pop("prefixItems")[0]  # type: ignore[no-any-return]


def can_say_nothing(node: Schema | bool, definitions: Schema, seen: set[str]) -> bool:
    """Whether a required property could still be given a value that amounts to leaving it out."""
    if isinstance(node, bool):
        return False
    kinds, options = node.get("type", ()), [*node.get("anyOf", ()), *node.get("oneOf", ())]
    if "$ref" in node and node["$ref"] not in seen:
        seen.add(node["$ref"])
        options.append(definitions[definition_name(node["$ref"])])
    return (
        node.get("default") is not None
        or None in node.get("enum", [None] if "null" in kinds else ())
        or ("array" in kinds and not node.get("minItems"))
        or any(can_say_nothing(option, definitions, seen) for option in options)
    )

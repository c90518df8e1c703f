"""A JSON Schema, adapted to the subset that a provider can hold a reply to.

The adapted schema asks for the same shape, so its replies need no translation back. A constraint
that the provider refuses moves into the description: the model reads it, and parsing enforces it.
"""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from mycomodel._util import json_text
from mycomodel._util.json_schema import ANNOTATIONS, Schema, inline, merge

_FORMATS = frozenset(
    {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
)
_BOUNDS = frozenset({"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"})
_TYPE_KEYWORDS = {
    "object": {"properties", "required", "additionalProperties", "patternProperties"},
    "array": {"items", "prefixItems", "additionalItems", "minItems", "maxItems", "uniqueItems"},
    "string": {"format", "pattern", "minLength", "maxLength"},
    "integer": _BOUNDS,
    "number": _BOUNDS,
}
_ANY_TYPE_KEYWORD = frozenset[str]().union(*_TYPE_KEYWORDS.values())
_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}

# Look-around, flags, back-references, boundaries, Unicode classes and long repeats.
_HARD_PATTERN = re.compile(r"\(\?[^:]|\\[1-9bBAZzpPk]|\{\d*,?\d{3,},?\}")


class _Rules(NamedTuple):
    formats: frozenset[str]
    keywords: frozenset[str]
    """The constraints that are taken at any value."""
    has_optional_properties: bool


_ANTHROPIC = _Rules(_FORMATS | {"uri"}, frozenset(), has_optional_properties=True)
_OPENAI = _Rules(_FORMATS, _BOUNDS | {"minItems", "maxItems"}, has_optional_properties=False)
_OPENAI_LIMITS = {"levels": 10, "properties": 5000, "enum values": 1000}


class _InexpressibleError(ValueError):
    """A sound schema that the strict subset has no words for."""

    def __init__(self, place: str, what: str) -> None:
        super().__init__(f"a strict schema cannot hold {what} (at {place})")


def anthropic_schema(schema: Mapping[str, Any]) -> Schema:
    """The schema for `output_config.format`. Raises `ValueError` if it cannot be expressed."""
    return _Adapter(_ANTHROPIC).adapt_root(schema, may_recur=False)


def openai_schema(schema: Mapping[str, Any]) -> tuple[Schema, bool]:
    """The schema and the `strict` flag to send. Raises `ValueError` if the schema is malformed.

    Strict mode requires every property. That is harmless where the model can write the default,
    null or an empty list; where it would have to invent a value, the schema goes as it is.
    """
    adapter = _Adapter(_OPENAI)
    try:
        strict = adapter.adapt_root(schema, may_recur=True)
    except _InexpressibleError:
        return dict(schema), False
    fits = all(adapter.sizes[name] <= limit for name, limit in _OPENAI_LIMITS.items())
    return (strict, True) if fits and strict.get("type") == "object" else (dict(schema), False)


class _Adapter:
    """One pass over one schema. `place` is the path of a value in the reply, for errors."""

    def __init__(self, rules: _Rules) -> None:
        self.rules = rules
        self.sizes = Counter[str]()
        self._level = 0

    def adapt_root(self, schema: Mapping[str, Any], *, may_recur: bool) -> Schema:
        try:
            root, is_recursive = inline(json_text.decode(json_text.encode_checked(dict(schema))))
            if is_recursive and not may_recur:
                raise _InexpressibleError(", ".join(root["$defs"]), "a type that contains itself")
            definitions = root.pop("$defs", {})
            adapted = self._adapt(root, "$")
            if definitions:
                adapted["$defs"] = {name: self._adapt(d, name) for name, d in definitions.items()}
        except (TypeError, AttributeError, RecursionError) as error:
            raise ValueError(f"this is not a well-formed JSON Schema: {error}") from None
        return adapted

    def _adapt(self, node: Schema | bool, place: str) -> Schema:
        if isinstance(node, bool):
            raise _InexpressibleError(place, "a value of any type" if node else "the schema false")
        rest = _without_all_of(node, place)
        annotations = {key: rest.pop(key) for key in [*rest] if key in ANNOTATIONS}
        if "$ref" in rest:
            adapted = {"$ref": rest.pop("$ref")}
            if rest or annotations:  # OpenAI allows nothing beside a reference.
                adapted = {"anyOf": [adapted]}
        elif branches := _branches(rest, place):
            adapted, rest = {"anyOf": [self._adapt(branch, place) for branch in branches]}, {}
        else:
            adapted = self._take_type(rest, place)
        return _described(adapted, annotations | rest)

    def _take_type(self, rest: Schema, place: str) -> Schema:
        """The keywords that the provider enforces, taken out of `rest`."""
        kind = rest.pop("type")
        adapted = {"type": kind}
        if "enum" in rest:
            adapted["enum"] = rest.pop("enum")
            self.sizes["enum values"] += len(adapted["enum"])
        elif kind == "object":
            adapted |= self._take_object(rest, place)
        elif kind == "array":
            adapted["items"] = self._adapt(_take_items(rest), f"{place}[]")
        return adapted | {key: rest.pop(key) for key in [*rest] if self._enforces(key, rest[key])}

    def _take_object(self, rest: Schema, place: str) -> Schema:
        properties, required = rest.pop("properties", None), rest.pop("required", [])
        others = rest.pop("additionalProperties", None)
        # Closing an object only narrows it, unless the keys that it does not name are its point.
        is_map = properties is None or (others is not None and not properties)
        if (others is not False and is_map) or (isinstance(others, dict) and others):
            raise _InexpressibleError(place, "an object with arbitrary keys; use a list of pairs")
        properties = properties or {}
        if "patternProperties" in rest or not properties.keys() >= set(required):
            raise _InexpressibleError(place, "keys that are not listed in its properties")
        if not self.rules.has_optional_properties:
            for name in properties.keys() - required:
                if not _can_say_nothing(properties[name]):
                    raise _InexpressibleError(f"{place}.{name}", "an optional property")
            required = [*properties]
        self._level += 1
        self.sizes["levels"] = max(self.sizes["levels"], self._level)
        self.sizes["properties"] += len(properties)
        adapted = {name: self._adapt(node, f"{place}.{name}") for name, node in properties.items()}
        self._level -= 1
        return {"properties": adapted, "required": required, "additionalProperties": False}

    def _enforces(self, key: str, value: Any) -> bool:
        if key == "format":
            return value in self.rules.formats
        if key == "pattern":
            return not _HARD_PATTERN.search(value)
        return key in self.rules.keywords or (key == "minItems" and value <= 1)


def _without_all_of(node: Schema, place: str) -> Schema:
    flat: Schema = {}
    own = {key: value for key, value in node.items() if key != "allOf"}
    for part in [*(_without_all_of(part, place) for part in node.get("allOf", ())), own]:
        if "allOf" in (flat := merge(flat, part)):
            raise _InexpressibleError(place, "an allOf whose parts disagree")
    return flat


def _branches(node: Schema, place: str) -> list[Schema]:
    """The alternatives that a node allows; if none, it is left with exactly one `type`."""
    for key in ("anyOf", "oneOf"):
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
        raise _InexpressibleError(place, "a value of any type; say which types it may have")
    if len(options) == 1:
        node |= options[0]
        return []
    return [_keywords_for(option["type"], node) | option for option in options]


def _enum_by_type(values: list[Any], allowed: list[str], place: str) -> list[Schema]:
    groups: dict[str, list[Any]] = {}
    for value in values:
        if (kind := _JSON_TYPES.get(type(value))) is None:
            raise _InexpressibleError(place, "an enum of objects or arrays")
        if kind == "integer" and "number" in allowed:
            kind = "number"
        if kind in allowed or not allowed:
            groups.setdefault(kind, []).append(value)
    return [{"type": kind, "enum": group} for kind, group in groups.items()]


def _keywords_for(kind: str, node: Schema) -> Schema:
    foreign = _ANY_TYPE_KEYWORD.difference(_TYPE_KEYWORDS.get(kind, ()))
    return {key: value for key, value in node.items() if key not in foreign}


def _take_items(rest: Schema) -> Schema | bool:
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
    kinds = [kind for index, kind in enumerate(positions) if kind not in positions[:index]]
    if len(kinds) > 1:
        return {"anyOf": kinds}
    return rest.pop("prefixItems")[0]  # type: ignore[no-any-return]


def _can_say_nothing(node: Schema | bool) -> bool:
    """Whether a required property could still be given a value that amounts to leaving it out."""
    if isinstance(node, bool):
        return False
    kinds = node.get("type", ())
    return (
        node.get("default") is not None
        or None in node.get("enum", [None] if "null" in kinds else ())
        or ("array" in kinds and not node.get("minItems"))
        or any(map(_can_say_nothing, [*node.get("anyOf", ()), *node.get("oneOf", ())]))
    )


def _described(adapted: Schema, rest: Schema) -> Schema:
    """Put the keywords that are left into the description."""
    if "title" in rest:
        adapted["title"] = rest.pop("title")
    paragraphs = [rest.pop("description", "")]
    if rest:
        paragraphs.append(f"Also follows this JSON Schema: {json_text.encode(rest).decode()}")
    if description := "\n\n".join(filter(None, paragraphs)):
        adapted["description"] = description
    return adapted

"""A JSON Schema, adapted to the subset that a provider can hold a reply to.

The adapted schema asks for the same shape, so its replies need no translation back. A constraint
that the provider refuses moves into the description: the model reads it, and parsing enforces it.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from mycomodel._util import json_text
from mycomodel._util.json_schema import (
    ANNOTATIONS,
    Names,
    Schema,
    definition_name,
    inline,
    merge,
)
from mycomodel.protocols.encoding.strict_forms import (
    BOUNDS,
    InexpressibleError,
    can_say_nothing,
    split_branches,
    take_items,
)
from mycomodel.protocols.encoding.strict_limits import fits_openai_limits

_FORMATS = frozenset(
    {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
)

# Look-around, flags, back-references, boundaries, Unicode classes and long repeats.
_HARD_PATTERN = re.compile(r"\(\?[^:]|\\[1-9bBAZzpPk]|\{\d*,?\d{3,},?\}")


# A schema that still grows past this, as unions multiply each other, is given up.
_GROWTH_PER_BYTE = 20
_FREE_GROWTH = 100_000
_BYTES_PER_NODE = 30
_SMALLEST_SHARED = 200


class _Rules(NamedTuple):
    formats: frozenset[str]
    keywords: frozenset[str]
    """The constraints that are taken at any value."""
    has_optional_properties: bool = False
    has_patterns: bool = True
    not_in_literals: frozenset[str] = frozenset()
    """The characters that no enum value or name of a property may hold."""


_ANTHROPIC = _Rules(_FORMATS | {"uri"}, frozenset(), has_optional_properties=True)
_OPENAI = _Rules(_FORMATS, BOUNDS | {"minItems", "maxItems"}, not_in_literals=frozenset('"\r\n'))
_FINE_TUNED = _OPENAI._replace(formats=frozenset(), keywords=frozenset(), has_patterns=False)


def anthropic_schema(schema: Mapping[str, Any]) -> Schema:
    """The schema for `output_config.format`. Raises `ValueError` if it cannot be expressed."""
    return _Adapter(_ANTHROPIC).adapt_root(schema, may_recur=False)


def openai_schema(schema: Mapping[str, Any], api_id: str = "") -> tuple[Schema, bool]:
    """The schema and the `strict` flag to send. Raises `ValueError` if the schema is malformed.

    Strict mode requires every property. That is harmless where the model can write the default,
    null or an empty list; where it would have to invent a value, the schema goes as it is.
    """
    rules = _FINE_TUNED if api_id.startswith("ft:") else _OPENAI
    try:
        strict = _Adapter(rules).adapt_root(schema, may_recur=True)
    except InexpressibleError:
        return dict(schema), False
    fits = strict.get("type") == "object" and fits_openai_limits(strict)
    return (strict, True) if fits else (dict(schema), False)


class _Adapter:
    """One pass over one schema. `place` is the path of a value in the reply, for errors."""

    def __init__(self, rules: _Rules) -> None:
        self.rules = rules
        self._given: Schema = {}
        self._recursive = frozenset[str]()
        self._definitions: Schema = {}
        self._names = Names()
        self._seen: dict[int, tuple[Schema, Schema]] = {}
        self._room = _FREE_GROWTH

    def adapt_root(self, schema: Mapping[str, Any], *, may_recur: bool) -> Schema:
        try:
            encoded = json_text.encode_checked(dict(schema))
            self._room += _GROWTH_PER_BYTE * len(encoded)
            root, self._recursive = inline(json_text.decode(encoded))
            if self._recursive and not may_recur:
                names = ", ".join(sorted(self._recursive))
                raise InexpressibleError(names, "a type that contains itself")
            self._given = root.pop("$defs", {})
            for name in self._given:
                self._names.add(name)
            adapted = self._adapt(root, "$")
        except (TypeError, AttributeError, RecursionError) as error:
            raise ValueError(f"this is not a well-formed JSON Schema: {error}") from None
        return adapted | {"$defs": self._definitions} if self._definitions else adapted

    def _adapt(self, node: Schema | bool, place: str) -> Schema:
        if isinstance(node, bool):
            raise InexpressibleError(place, "a value of any type" if node else "the schema false")
        rest = self._without_all_of(node, place)
        annotations = {key: rest.pop(key) for key in [*rest] if key in ANNOTATIONS}
        if "$ref" in rest:
            adapted = self._refer(rest.pop("$ref"), place)
            if rest or annotations:  # OpenAI allows nothing beside a reference.
                adapted = {"anyOf": [adapted]}
        elif branches := split_branches(rest, place):
            adapted, rest = {"anyOf": [self._adapt(branch, place) for branch in branches]}, {}
        else:
            adapted = self._take_type(rest, place)
        adapted = _described(adapted, annotations | rest)
        self._spend(len(adapted.get("description", "")) + len(adapted.get("enum", ())), place)
        return adapted

    def _spend(self, size: int, place: str) -> None:
        self._room -= _BYTES_PER_NODE + size
        if self._room < 0:
            raise InexpressibleError(place, "so many combinations of alternatives")

    def _refer(self, ref: str, place: str) -> Schema:
        name = definition_name(ref)
        if name not in self._definitions:
            self._definitions[name] = {}  # It may be met again on the way.
            self._definitions[name] = self._adapt(self._given[name], place)
        return {"$ref": ref}

    def _adapt_shared(self, node: Schema, place: str) -> Schema:
        """Each branch of a union gets the properties beside it. The large ones move to `$defs`."""
        if id(node) not in self._seen:
            self._seen[id(node)] = node, self._adapt(node, place)
            return self._seen[id(node)][1]
        _, adapted = self._seen[id(node)]
        if len(json_text.encode(adapted)) > _SMALLEST_SHARED:
            name = self._names.add(place.rpartition(".")[2][:40])
            self._definitions[name] = adapted.copy()
            adapted.clear()  # In place, so that the first use changes too.
            adapted["$ref"] = f"#/$defs/{name}"
        self._spend(0, place)
        return adapted

    def _without_all_of(self, node: Schema, place: str) -> Schema:
        """A reference is followed only if more is asked of its value than the definition says."""
        if "$ref" in node and node.keys() <= ANNOTATIONS | {"$ref"}:
            return dict(node)
        flat: Schema = {}
        for part in self._parts_of(node, place):
            if "allOf" in (flat := merge(flat, part)):
                raise InexpressibleError(place, "an allOf whose parts disagree")
        return flat

    def _parts_of(self, node: Schema, place: str) -> Iterator[Schema]:
        own = {**node}
        parts = own.pop("allOf", [])
        if "$ref" in own and (name := definition_name(own["$ref"])) not in self._recursive:
            parts = [self._given[name], *parts]
            del own["$ref"]
        for part in parts:
            self._spend(0, place)
            if part is False:
                raise InexpressibleError(place, "the schema false")
            if part is not True:
                yield from self._parts_of(part, place)
        yield own

    def _take_type(self, rest: Schema, place: str) -> Schema:
        """The keywords that the provider enforces, taken out of `rest`."""
        kind = rest.pop("type")
        adapted = {"type": kind}
        if "enum" in rest:
            if self._can_spell(rest["enum"]):
                adapted["enum"] = rest.pop("enum")
        elif kind == "object":
            adapted |= self._take_object(rest, place)
        elif kind == "array":
            adapted["items"] = self._adapt(take_items(rest), f"{place}[]")
        return adapted | {key: rest.pop(key) for key in [*rest] if self._enforces(key, rest[key])}

    def _take_object(self, rest: Schema, place: str) -> Schema:
        properties, required = rest.pop("properties", None), rest.pop("required", [])
        others = rest.pop("additionalProperties", None)
        # Closing an object only narrows it, unless the keys that it does not name are its point.
        is_map = properties is None or (others is not None and not properties)
        if (others is not False and is_map) or (isinstance(others, dict) and others):
            raise InexpressibleError(place, "an object with arbitrary keys; use a list of pairs")
        properties = properties or {}
        if "patternProperties" in rest or not properties.keys() >= set(required):
            raise InexpressibleError(place, "keys that are not listed in its properties")
        if not self._can_spell(properties):
            raise InexpressibleError(place, "a quote or a line break in the name of a property")
        if not self.rules.has_optional_properties:
            for name in properties.keys() - required:
                if not can_say_nothing(properties[name], self._given, set()):
                    raise InexpressibleError(f"{place}.{name}", "an optional property")
            required = [*properties]
        adapted = {n: self._adapt_shared(node, f"{place}.{n}") for n, node in properties.items()}
        return {"properties": adapted, "required": required, "additionalProperties": False}

    def _can_spell(self, literals: Iterable[object]) -> bool:
        return self.rules.not_in_literals.isdisjoint("".join(map(str, literals)))

    def _enforces(self, key: str, value: Any) -> bool:
        if key == "format":
            return value in self.rules.formats
        if key == "pattern":
            return self.rules.has_patterns and not _HARD_PATTERN.search(value)
        if key == "minItems" and self.rules is _ANTHROPIC:
            return bool(value <= 1)
        return key in self.rules.keywords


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

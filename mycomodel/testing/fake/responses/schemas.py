"""What OpenAI demands of a JSON Schema, on both of its protocols."""

from mycomodel.testing.fake.checks import Json, check_strict_schema, require, subschemas

_NOT_WHEN_FINE_TUNED = {"pattern", "format", "minLength", "maxLength", "minimum", "maximum"}
_NOT_WHEN_FINE_TUNED |= {"multipleOf", "minItems", "maxItems"}


def check_loose_schema(schema: Json | None, where: str) -> None:
    """The rules for a tool's parameters, strict or not."""
    if not schema:
        return
    require(schema.get("type") == "object", where, "the schema must be of type 'object'")
    combined = schema.keys() & {"anyOf", "oneOf", "allOf", "enum", "not"}
    require(not combined, where, "the schema must have no union, enum or not at the top level")
    require("properties" in schema, where, "object schema missing properties")
    for each in subschemas(schema):
        kind = each.get("type")
        is_array = kind == "array" or (isinstance(kind, list) and "array" in kind)
        require(not is_array or "items" in each, where, "array schema missing items")
        require(isinstance(each.get("items", {}), dict), where, "array schema items is no object")


def check_strict(schema: Json, where: str, model: str) -> None:
    """The rules for a schema that is enforced."""
    check_strict_schema(schema, where, all_required=True)
    require(_depth(schema) <= 10, where, "at most 10 levels of nesting are allowed")
    properties = enum_values = characters = 0
    for each in subschemas(schema):
        if model.startswith("ft:"):
            permitted = not each.keys() & _NOT_WHEN_FINE_TUNED
            require(permitted, where, "a fine-tuned model takes no pattern, format or bound")
        values = each.get("enum", [])
        strings = [value for value in values if isinstance(value, str)]
        quotable = not any('"' in text or "\n" in text for text in strings)
        require(quotable, where, "a quote or line break is not allowed in string literals")
        short = len(strings) <= 250 or sum(map(len, strings)) <= 15_000
        require(short, where, "an enum of over 250 values may have at most 15,000 characters")
        names = [*each.get("properties", ()), *each.get("$defs", ()), str(each.get("const", ""))]
        properties += len(each.get("properties", ()))
        enum_values += len(values)
        characters += sum(map(len, [*names, *strings]))
    require(properties <= 5000, where, "at most 5,000 properties are allowed")
    require(enum_values <= 1000, where, "at most 1,000 enum values are allowed")
    require(characters <= 120_000, where, "names and values may have at most 120,000 characters")


def _depth(schema: object) -> int:
    """The levels of objects, as they are written: a reference is not followed."""
    if not isinstance(schema, dict):
        return 0
    beside = [schema.get("items"), *schema.get("anyOf", ()), *schema.get("$defs", {}).values()]
    inside = max(map(_depth, schema.get("properties", {}).values()), default=0)
    return max(inside + int("properties" in schema), *map(_depth, beside))

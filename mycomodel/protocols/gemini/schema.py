"""An output schema in the words that Gemini enforces. It lets any other keyword pass."""

from mycomodel._util.json_schema import Schema, map_subschemas


def gemini_schema(schema: Schema) -> Schema:
    """A copy with each `const` as an `enum`, and no plain keyword beside a `$ref`."""
    try:
        return _respelled(schema)
    except (AttributeError, TypeError) as error:
        raise ValueError(f"this is not a well-formed JSON Schema: {error}") from None


def _respelled(node: Schema) -> Schema:
    schema = map_subschemas(node, _respelled)
    if type(schema.get("const")) in (str, int, float):  # An enum holds nothing else.
        schema["enum"] = [schema.pop("const")]
    if "$ref" in schema and not all(keyword.startswith("$") for keyword in schema):
        reference = {"$ref": schema.pop("$ref")}
        if "anyOf" in schema:
            schema["allOf"] = [reference, *schema.get("allOf", ())]
        else:
            schema["anyOf"] = [reference]
    return schema

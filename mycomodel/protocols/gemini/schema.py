"""An output schema in the words that Gemini enforces. It lets any other keyword pass."""

from typing import Any

_NAME_SCHEMAS = ("properties", "$defs", "definitions")
_HOLD_SCHEMAS = ("items", "prefixItems", "anyOf", "oneOf", "allOf", "additionalProperties")


def gemini_schema(node: Any) -> Any:
    """A copy with each `const` as an `enum`, and no plain keyword beside a `$ref`."""
    if isinstance(node, list):
        return [gemini_schema(each) for each in node]
    if not isinstance(node, dict):
        return node
    schema = dict(node)
    for keyword, value in node.items():
        if keyword in _HOLD_SCHEMAS:
            schema[keyword] = gemini_schema(value)
        elif keyword in _NAME_SCHEMAS and isinstance(value, dict):
            schema[keyword] = {name: gemini_schema(child) for name, child in value.items()}
    if type(schema.get("const")) in (str, int, float):  # An enum holds nothing else.
        schema["enum"] = [schema.pop("const")]
    if "$ref" in schema and not all(keyword.startswith("$") for keyword in schema):
        reference = {"$ref": schema.pop("$ref")}
        if "anyOf" in schema:
            schema["allOf"] = [reference, *schema.get("allOf", ())]
        else:
            schema["anyOf"] = [reference]
    return schema

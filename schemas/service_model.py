"""The shapes of an AWS service model, as botocore ships it, in JSON Schema."""

from typing import Any

from schemas.selection import ANY, Schema

_SCALARS = {
    "string": "string",
    "blob": "string",  # Base64 on the wire.
    "timestamp": "number",
    "boolean": "boolean",
    "integer": "integer",
    "long": "integer",
    "float": "number",
    "double": "number",
}


def definitions_of(service: str, api_version: str) -> dict[str, Schema]:
    """Every shape by its name, to stand under `$defs`."""
    from botocore.loaders import Loader  # type: ignore[import-untyped]

    # Only the installed package's own data, not the models in a developer's home directory.
    loader = Loader([Loader.BUILTIN_DATA_PATH], include_default_search_paths=False)
    shapes = loader.load_service_model(service, "service-2", api_version)["shapes"]
    return {name: _schema(shape) for name, shape in shapes.items()}


def _schema(shape: dict[str, Any]) -> Schema:
    match shape["type"]:
        case "structure" if shape.get("document"):
            return ANY
        case "structure":
            # A union has no tag: it is an object with one of its members, so none is required.
            in_body = {name: m for name, m in shape["members"].items() if "location" not in m}
            return {
                "type": "object",
                "properties": {name: _reference(member) for name, member in in_body.items()},
                "required": [name for name in shape.get("required", ()) if name in in_body],
            }
        case "list":
            return {"type": "array", "items": _reference(shape["member"])}
        case "map":
            return {"type": "object", "additionalProperties": _reference(shape["value"])}
        case kind:
            return {"type": _SCALARS[kind]} | ({"enum": shape["enum"]} if "enum" in shape else {})


def _reference(member: dict[str, Any]) -> Schema:
    return {"$ref": f"#/$defs/{member['shape']}"}

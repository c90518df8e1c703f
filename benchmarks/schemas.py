"""JSON Schemas of the kinds that users pass on. No two serials give the same one."""

from typing import Any

from .traffic import prose

Json = dict[str, Any]


def mcp_tools(count: int, serial: int) -> list[Json]:
    """An MCP server's list, with what pydantic and zod write: references, unions and defaults."""
    return [
        {"name": f"files.find-{n}", "description": prose(300), "inputSchema": _input(n, serial)}
        for n in range(count)
    ]


def output_schema(properties: int, serial: int) -> Json:
    """A report with ten properties in each section, some with bounds that strict modes lack."""
    kinds: list[Json] = [
        {"type": "string", "maxLength": 200},
        {"type": "integer", "minimum": 0},
        {"type": "boolean"},
        {"type": "array", "items": {"type": "string"}},
        {"type": "number"},
    ]
    note = {"description": prose(40, f"{serial} ")}
    sections = {
        f"section_{section}": _object({f"field_{n}": kinds[n % 5] | note for n in range(10)})
        for section in range(properties // 10)
    }
    return _object(sections)


def _object(properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _input(n: int, serial: int) -> Json:
    bounds = _object({name: {"type": "integer", "minimum": 0} for name in ("start", "end")})
    properties = {
        "url": {"type": "string", "format": "uri", "title": "Url", "minLength": 1},
        "order": {"type": "string", "enum": ["name", "size", "age"], "default": "name"},
        "limit": {"anyOf": [{"type": "integer", "maximum": 99}, {"type": "null"}], "default": None},
        "lines": {"$ref": "#/$defs/Range"},
        "skip": {"type": "array", "items": {"$ref": "#/$defs/Range"}},
        "labels": {"type": "object", "additionalProperties": {"type": "string"}},
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$defs": {"Range": bounds},
        "description": f"The input of tool {serial}.{n}",
        **_object(properties),
        "required": ["url"],
        "additionalProperties": False,
    }

"""Tools and results of the Model Context Protocol, read by duck typing.

`mcp` is never imported. Its objects have snake_case fields from version 2 and camelCase ones
before, and a plain dict has the camelCase keys of the wire.
"""

import base64
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from mycomodel._util import json_text, media
from mycomodel._util.json_schema import Schema
from mycomodel.typed.values import to_text

_TEXT_TYPE = re.compile(r"text/|.*[/+-](json|xml|yaml|toml|javascript)\b")


class Attachment(NamedTuple):
    """An image, a PDF, a sound or a video."""

    data: bytes
    media_type: str
    name: str | None


def describe_tool(tool: object) -> tuple[str, str, Schema]:
    """The name, description and input schema. Raises `TypeError` if it is no MCP tool."""
    name, schema = _field(tool, "name"), _field(tool, "input_schema", "inputSchema")
    if not isinstance(name, str) or not isinstance(schema, Mapping):
        raise TypeError(
            f"an MCP tool has a name and an inputSchema, and this {type(tool).__name__} has not;"
            " pass one of the `tools` that list_tools gives"
        )
    return name, _field(tool, "description") or _field(tool, "title") or "", dict(schema)


def read_result(result: object) -> tuple[list[str | Attachment], bool]:
    """The blocks of a result, and whether it is an error. Raises `TypeError` if it is none."""
    content = _field(result, "content")
    structured = _field(result, "structured_content", "structuredContent")
    if not isinstance(content, list | tuple) and (content is not None or structured is None):
        raise TypeError(
            f"an MCP result has a list of content, and this {type(result).__name__} has not;"
            " pass what call_tool gives"
        )
    blocks = [_read_block(block) for block in content or ()]
    if structured is not None and not _repeats(structured, content or ()):
        blocks.append(to_text(structured))
    return blocks, bool(_field(result, "is_error", "isError"))


def _field(holder: object, *spellings: str) -> Any:
    for name in spellings:
        value = holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)
        if value is not None:
            return value
    return None


def _read_block(block: object) -> str | Attachment:
    match kind := _field(block, "type"):
        case "text":
            return str(_field(block, "text") or "")
        case "image" | "audio":
            return _read_binary(block, kind, None)
        case "resource":
            resource = _field(block, "resource")
            uri, text = str(_field(resource, "uri")), _field(resource, "text")
            return _read_binary(resource, kind, uri) if text is None else f"{uri}:\n\n{text}"
        case "resource_link":
            names = ("uri", "name", "title", "description", "mime_type", "mimeType")
            facts = (str(fact) for name in names if (fact := _field(block, name)))
            return f"[Link to a resource: {', '.join(dict.fromkeys(facts))}]"
        case str():
            return f"[Content left out, since its type is unknown: {kind}]"
    raise TypeError(f"an MCP content block has a type, and this {type(block).__name__} has not")


def _read_binary(holder: object, kind: str, uri: str | None) -> str | Attachment:
    """What no model can be sent becomes a note, so that one result never stops a conversation."""
    declared = (_field(holder, "mime_type", "mimeType") or "").lower()
    label = ", ".join(filter(None, [uri, declared])) or "no type given"
    try:
        data = _decode_base64(_field(holder, "data", "blob") or "")
    except ValueError:
        return f"[{kind.title()} left out, since its data is not base64: {label}]"
    declared = declared.partition(";")[0].strip()
    media_type = media.sniff(data) or (declared if data and media.is_recording(declared) else None)
    if media_type:
        return Attachment(data, media_type, uri and uri.rpartition("/")[2])
    if _TEXT_TYPE.match(declared) or (kind == "resource" and b"\0" not in data):
        with suppress(UnicodeDecodeError):
            return f"{uri or declared}:\n\n{data.decode('utf-8-sig')}"
    return f"[{kind.title()} left out, since it cannot be shown here: {label}]"


def _decode_base64(text: str) -> bytes:
    """Servers also write data URLs, wrapped lines, the URL-safe alphabet and no padding."""
    digits = "".join(text.rpartition(";base64,")[2].split()).rstrip("=")
    return base64.b64decode(digits + "=" * (-len(digits) % 4), b"-_", validate=True)


def _repeats(structured: Any, content: Any) -> bool:
    """Servers should give structured content as blocks too. Twice would double the tokens."""
    values = [structured]
    if isinstance(structured, Mapping) and len(structured) == 1:
        values += structured.values()  # What is no object comes wrapped, as in {"result": 3}.
    for value in values:
        if any(_says(block, value) for block in content):
            return True
        if isinstance(value, list) and 0 < len(value) == len(content):
            return all(map(_says, content, value))
    return False


def _says(block: object, value: Any) -> bool:
    if (text := _field(block, "text")) is None:
        data = _field(block, "data")
        return data is not None and data == _field(value, "data")
    return bool(text == value) or json_text.are_equal(text, to_text(value))

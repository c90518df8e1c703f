"""Refusing a request, and the checks that the protocols share."""

import base64
import binascii
import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

Json = dict[str, Any]
Fields = Mapping[str, type | tuple[type, ...]]

NUMBER = (int, float)
TEXT_OR_LIST = (str, list)

_MAGIC = {
    "image/png": re.compile(rb"\x89PNG"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
}


class Refused(Exception):
    """The request breaks a rule of the server."""

    def __init__(self, message: str, status: int = 400, code: str | None = None) -> None:
        super().__init__(message)
        self.message, self.status, self.code = message, status, code


def require(holds: object, where: str, rule: str) -> None:
    """Refuse the request unless `holds`."""
    if not holds:
        raise Refused(f"{where}: {rule}")


def has(value: Any, where: str, required: Fields, optional: Fields | None = None) -> None:
    """`value` is an object with these fields, of these types. It may have others."""
    require(isinstance(value, dict), where, "must be an object")
    for name, kind in required.items():
        if not isinstance(value.get(name), kind):
            problem = "has the wrong type" if name in value else "Field required"
            raise Refused(f"{where}.{name}: {problem}")
    for name, kind in (optional or {}).items():
        if value.get(name) is not None and not isinstance(value[name], kind):
            raise Refused(f"{where}.{name}: has the wrong type")


def has_only(value: Any, where: str, required: Fields, optional: Fields) -> None:
    """As `has`, but any other field is refused."""
    has(value, where, required, optional)
    for name in value:
        if name not in required and name not in optional:
            raise Refused(f"{where}.{name}: Extra inputs are not permitted")


def check_tool_name(name: str, where: str, longest: int = 64) -> None:
    """A tool's name is short and has no odd characters."""
    pattern = f"[a-zA-Z0-9_-]{{1,{longest}}}"
    require(re.fullmatch(pattern, name), where, f"the name should match pattern '^{pattern}$'")


def check_arguments(arguments: str, where: str) -> None:
    """A call's arguments are the JSON of an object."""
    try:
        msgspec.json.decode(arguments, type=dict)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Refused(f"{where}: arguments must be a JSON object ({error})") from None


def check_image_bytes(media_type: str, data: str, where: str) -> None:
    """An image is of a supported type, and its first bytes agree with that type."""
    require(media_type in _MAGIC, where, f"unsupported media type {media_type!r}")
    try:
        head = base64.b64decode(data[:16], validate=True)
    except (binascii.Error, ValueError):
        raise Refused(f"{where}: invalid base64 data") from None
    require(_MAGIC[media_type].match(head), where, f"the bytes do not match {media_type}")


def check_image_url(url: str, where: str) -> None:
    """An image is given by a web address or a base64 data URL."""
    if url.startswith(("http://", "https://")):
        return
    found = re.match(r"data:([^;,]+);base64,", url)
    if found is None:
        raise Refused(f"{where}: expected a web address or a base64 data URL")
    check_image_bytes(found[1], url[found.end() : found.end() + 16], where)


def subschemas(schema: Any) -> Iterator[Json]:
    """A JSON Schema and every schema inside it."""
    if not isinstance(schema, dict):
        return
    yield schema
    inner = [schema.get("items")]
    for keyword in ("anyOf", "oneOf", "allOf", "prefixItems"):
        inner += schema.get(keyword, ())
    for keyword in ("properties", "$defs", "definitions"):
        inner += schema.get(keyword, {}).values()
    for each in inner:
        yield from subschemas(each)


def check_strict_schema(schema: Json, where: str, *, all_required: bool) -> None:
    """Every object of a strict schema is closed and, for OpenAI, has no optional property."""
    for each in subschemas(schema):
        if each.get("type") != "object":
            continue
        closed = each.get("additionalProperties") is False
        require(closed, where, "'additionalProperties' must be false on every object")
        optional = set(each.get("properties", ())) - set(each.get("required", ()))
        require(not (all_required and optional), where, "'required' must list every property")

"""Fields that the wire types lack, in a chunk where something expected was missing.

Nearly every field is optional, so a new kind of part or a damaged name decodes as nothing.
"""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from mycomodel.protocols.decoding.values import may_carry_output, unsupported_output
from mycomodel_wire import gemini as wire

_DATA = {*wire.ReplyPart.__struct_fields__} - {"thought", "thoughtSignature"}
_METADATA = {"createTime", "modelStatus", "partMetadata", "nullValue"}


def check_unknown_fields(chunk: dict[str, Any], skip: Callable[[object], None]) -> None:
    """Raises `GenerateError` if one may be output or an error. `chunk` is known to fit its type."""
    others = _unknown(chunk, wire.Chunk)
    for candidate in _member(chunk, "candidates") or ():
        content = _member(candidate, "content") or {}
        others |= _unknown(candidate, wire.Candidate) | _unknown(content, wire.ReplyContent)
        for part in _member(content, "parts") or ():
            _check_part(part)
    others.pop("role", None)
    if others:
        skip(others)


def _check_part(part: dict[str, Any]) -> None:
    unknown = _unknown(part, wire.ReplyPart)
    if any(part.get(name) is not None for name in _DATA) and not may_carry_output(unknown):
        unknown = {}
    call = _member(part, "functionCall") or {}
    if not _member(call, "args"):
        unknown |= _unknown(call, wire.ReplyCall)
    for partial in _member(call, "partialArgs") or ():
        unknown |= _unknown(partial, wire.PartialArg)
    if unknown:
        raise unsupported_output(f"a part with the unknown field {min(unknown)[:100]!r}")


def _member(value: dict[str, Any], name: str) -> Any:
    """A list or an object. A chunk also fits its type with the text "null" in place of one."""
    member = value.get(name)
    return None if isinstance(member, str) else member


def _unknown(value: dict[str, Any], kind: type[Struct]) -> dict[str, Any]:
    names = value.keys() - kind.__struct_fields__ - _METADATA
    return {name: value[name] for name in names if value[name] is not None}

"""The fields that `Chunk` lacks. Any object decodes as one, also an error or misplaced text."""

from typing import Any

from mycomodel.protocols.decoding.values import (
    may_carry_output,
    require_arguments_in,
    unsupported_output,
)
from mycomodel.protocols.failures import classify, shapes
from mycomodel_wire import completions as wire

_NOT_METADATA = frozenset({"id", "object", "model", "obfuscation", "p", "choices", "usage"})
_KNOWN_IN_CHUNK = _NOT_METADATA | {"created", "system_fingerprint", "service_tier", "provider"}
_KNOWN_IN_CHOICE = frozenset({*wire.Choice.__struct_fields__, "content_filter_results"})
_KNOWN_IN_DELTA = frozenset(
    {*wire.Delta.__struct_fields__, "role", "executed_tools", "provider_metadata", "context"}
)


def unknown_fields(chunk: dict[str, Any]) -> dict[str, Any]:
    return {name: chunk[name] for name in chunk.keys() - _KNOWN_IN_CHUNK}


def require_no_output(choice: dict[str, Any]) -> None:
    """For a choice in which nothing was found."""
    for fields, known in ((choice, _KNOWN_IN_CHOICE), (choice.get("delta"), _KNOWN_IN_DELTA)):
        if isinstance(fields, dict) and not fields.keys() <= known:
            unread = {name: value for name, value in fields.items() if name not in known}
            if may_carry_output(unread):
                raise unsupported_output(f"text in an unknown field ({', '.join(unread)})")


def require_nothing_beside_choices(chunk: dict[str, Any]) -> None:
    """For a chunk that has none."""
    if chunk.keys() <= _KNOWN_IN_CHUNK:
        return
    unknown = unknown_fields(chunk)
    if shapes.looks_like_error({k: v for k, v in unknown.items() if isinstance(v, str | int)}):
        raise classify.in_stream(chunk)
    texts = {name: value for name, value in unknown.items() if type(value) is str}
    if may_carry_output(texts):
        raise unsupported_output(f"text in an unknown field ({', '.join(sorted(texts))})")


def require_no_stray_arguments(chunk: dict[str, Any]) -> None:
    for choice in chunk["choices"]:
        for delta in (choice.get("delta"), choice.get("message")):
            calls = delta.get("tool_calls") if isinstance(delta, dict) else None
            for call in calls if isinstance(calls, list) else ():
                function = call["function"] if isinstance(call.get("function"), dict) else {}
                require_arguments_in("arguments", function)
                if not function.get("arguments"):
                    require_arguments_in(None, call)


def metadata_of(chunk: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in chunk.items()
        if name not in _NOT_METADATA and isinstance(value, (str, int, float))
    }

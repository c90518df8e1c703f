"""Histories as versioned JSON that any JSON store gives back whole.

Stores such as Postgres's `jsonb` reorder keys, rewrite numbers, and refuse NUL and lone surrogates,
while signatures cover the exact bytes of earlier turns. So version 2 holds free-form JSON (a call's
`input`, a piece's `state`) as JSON text, and a string with such a character as
`{"chunks": ["text", code point, ...]}`.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from mycomodel._util import json_text
from mycomodel.errors import HistoryError
from mycomodel.history.validation import each_message, fault_at, input_fault
from mycomodel.messages import AssistantMessage, Message

FORMAT = "mycomodel-history"
VERSION = 2

_FREE_FORM_FIELDS = ("input", "state")
_UNSTORABLE = "([\0\ud800-\udfff])"
# Version 1 put a "|" after a high surrogate, lest JSON join it to a low one.
_BARRED = "(?<=[\ud800-\udbff])\\|"

_encode = json.JSONEncoder(ensure_ascii=False).encode


def to_builtins(history: Iterable[Message]) -> dict[str, Any]:
    """Plain JSON values that `from_builtins` reads back exactly, also from a `jsonb` column.

    The history need not be valid: it may be saved in the middle of a round. Raises
    `HistoryError` if a tool input holds something that JSON cannot give back.
    """
    return {"format": FORMAT, "version": VERSION, "messages": list(_stored_messages(history))}


def dumps(history: Iterable[Message]) -> bytes:
    """What `to_builtins` gives, as UTF-8 JSON with one message a line."""
    lines = ",".join("\n" + _encode(message) for message in _stored_messages(history))
    return f'{{"format": "{FORMAT}", "version": {VERSION}, "messages": [{lines}\n]}}\n'.encode()


def from_builtins(stored: Any) -> list[Message]:
    """Read what `to_builtins` gave. Raises `HistoryError`, naming the place, if it is damaged."""
    if isinstance(stored, str | bytes):
        raise HistoryError("from_builtins takes parsed JSON; for JSON text, use history.loads")
    version, entries = _version_and_entries(stored)
    unpack = _unbarred if version == 1 else _unpacked
    history = []
    for index, entry in enumerate(entries):
        try:
            message: Message = msgspec.convert(unpack(entry), Message)
        except (ValueError, RecursionError, msgspec.ValidationError) as error:
            raise fault_at(index, f"of the stored history is damaged: {error}") from None
        _check_storable(message, index)
        history.append(message)
    return history


def loads(data: bytes | str) -> list[Message]:
    """Read what `dumps` wrote. Raises `HistoryError`, naming the place, if it is damaged."""
    if not isinstance(data, str | bytes | bytearray | memoryview):
        raise HistoryError(
            f"loads takes JSON text, not a {type(data).__name__}; for parsed JSON, use"
            " history.from_builtins"
        )
    try:
        stored = json.loads(data.removeprefix("\ufeff") if isinstance(data, str) else bytes(data))
    except (ValueError, RecursionError) as error:
        raise HistoryError(f"the stored history is not valid JSON: {error}") from None
    if isinstance(stored, str):
        raise HistoryError("the stored history is a JSON string; it may have been encoded twice")
    return from_builtins(stored)


def _stored_messages(history: Iterable[Message]) -> Iterator[Any]:
    for index, message in each_message(history):
        _check_storable(message, index)
        yield _packed(msgspec.to_builtins(message, enc_hook=json_text.plain_scalar))


def _version_and_entries(stored: Any) -> tuple[int, list[Any]]:
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise HistoryError(f'this is not a stored history: "format" is not "{FORMAT}"')
    version = _whole(stored.get("version"))
    if type(version) is not int or not 1 <= version <= VERSION:
        advice = "; upgrade mycomodel" if type(version) is int and version > VERSION else ""
        raise HistoryError(
            f"the stored history has version {version!r}, and this release reads 1 to"
            f" {VERSION}{advice}"
        )
    if not isinstance(entries := stored.get("messages"), list):
        raise HistoryError('the stored history is damaged: "messages" is not a list')
    return version, entries


def _check_storable(message: Message, index: int) -> None:
    for call in message.tool_uses if isinstance(message, AssistantMessage) else ():
        try:
            json_text.check(call.input, arrays=(list,))
        except ValueError as error:
            raise input_fault(call, index, error) from None


def _packed(value: Any) -> Any:
    if isinstance(value, str):
        if "\0" not in value and (value.isascii() or not re.search(_UNSTORABLE, value)):
            return value
        chunks = enumerate(re.split(_UNSTORABLE, value))
        return {"chunks": [ord(chunk) if n % 2 else chunk for n, chunk in chunks if chunk]}
    if isinstance(value, dict):
        return {
            field: _packed(_encode(item) if field in _FREE_FORM_FIELDS else item)
            for field, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [_packed(item) for item in value]
    return value


def _unpacked(value: Any) -> Any:
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return [_unpacked(item) for item in value]
    if not isinstance(value, dict):
        return _whole(value)
    if len(value) == 1 and "chunks" in value:
        return _joined(value["chunks"])
    return {
        field: _parsed(field, item) if field in _FREE_FORM_FIELDS else _unpacked(item)
        for field, item in value.items()
    }


def _whole(value: Any) -> Any:
    """The format has only integers, which some stores give back as floats or decimals."""
    if isinstance(value, int) or not hasattr(value, "as_integer_ratio"):
        return value
    return int(value) if float(value).is_integer() else value


def _joined(chunks: Any) -> str:
    try:
        return "".join(
            [chunk if isinstance(chunk, str) else chr(_whole(chunk)) for chunk in chunks]
        )
    except (TypeError, ValueError, OverflowError):
        raise ValueError('"chunks" is not a list of strings and code points') from None


def _parsed(field: str, stored: Any) -> Any:
    try:
        return json.loads(_unpacked(stored))
    except (TypeError, ValueError) as error:
        raise ValueError(f'"{field}" is not JSON text: {error}') from None


def _unbarred(value: Any) -> Any:
    if isinstance(value, str):
        return value if value.isascii() else re.sub(_BARRED, "", value)
    if isinstance(value, dict):
        return {_unbarred(key): _unbarred(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_unbarred(item) for item in value]
    return value

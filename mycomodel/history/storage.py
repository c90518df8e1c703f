"""Histories as versioned JSON that any JSON store gives back whole.

Stores such as Postgres's `jsonb` reorder keys, rewrite numbers, and refuse NUL and lone surrogates,
while signatures cover the exact bytes of earlier turns. So version 2 holds free-form JSON (a call's
`input`, a piece's `state`) as JSON text, and a string with such a character as
`{"chunks": ["text", code point, ...]}`.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypedDict, get_args

import msgspec

from mycomodel._util import json_text
from mycomodel.errors import HistoryError
from mycomodel.history.validation import each_message, fault_at, input_fault
from mycomodel.messages import AssistantMessage, Message

FORMAT = "mycomodel-history"
VERSION = 2

_MESSAGE_CLASSES = {kind.__struct_config__.tag: kind for kind in get_args(Message)}
_FREE_FORM_FIELDS = ("input", "state")
_UNSTORABLE = "([\0\ud800-\udfff])"
# Version 1 put a "|" after a high surrogate, lest JSON join it to a low one.
_BARRED = "(?<=[\ud800-\udbff])\\|"


class _Outline(TypedDict):
    """Messages stay unparsed until their turn, which spares the garbage collector."""

    format: Any
    version: Any
    messages: list[msgspec.Raw]


_decode_outline = msgspec.json.Decoder(_Outline).decode
_encode = msgspec.json.Encoder().encode
# msgspec refuses lone surrogates, and spells some floats in another way.
_encode_free_form = json.JSONEncoder(ensure_ascii=False).encode


def to_builtins(history: Iterable[Message]) -> dict[str, Any]:
    """Plain JSON values that `from_builtins` reads back exactly, also from a `jsonb` column.

    The history need not be valid: it may be saved in the middle of a round. Raises
    `HistoryError` if a tool input holds something that JSON cannot give back.
    """
    return {"format": FORMAT, "version": VERSION, "messages": list(_stored_messages(history))}


def dumps(history: Iterable[Message]) -> bytes:
    """What `to_builtins` gives, as UTF-8 JSON with one message a line."""
    chunks = [f'{{"format": "{FORMAT}", "version": {VERSION}, "messages": ['.encode()]
    for index, message in enumerate(_stored_messages(history)):
        chunks += (b",\n" if index else b"\n", msgspec.json.format(_encode(message), indent=0))
    return b"".join([*chunks, b"\n]}\n"])


def from_builtins(stored: Any) -> list[Message]:
    """Read what `to_builtins` gave. Raises `HistoryError`, naming the place, if it is damaged."""
    if isinstance(stored, str | bytes):
        raise HistoryError("from_builtins takes parsed JSON; for JSON text, use history.loads")
    version, entries = _version_and_entries(stored)
    unpack = _unbarred if version == 1 else _unpacked
    history = []
    for index, entry in enumerate(entries):
        try:
            fields = unpack(_decoded(bytes(entry)) if type(entry) is msgspec.Raw else entry)
            message: Message = msgspec.convert(fields, _class_of(fields))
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
        text = data.removeprefix("\ufeff") if isinstance(data, str) else bytes(data)
        stored = _decoded(text, _decode_outline)
    except (ValueError, RecursionError) as error:
        raise HistoryError(f"the stored history is not valid JSON: {error}") from None
    if isinstance(stored, str):
        raise HistoryError("the stored history is a JSON string; it may have been encoded twice")
    return from_builtins(stored)


def _decoded(text: str | bytes, decode: Callable[[str | bytes], Any] = msgspec.json.decode) -> Any:
    try:
        return decode(text)
    except (msgspec.DecodeError, UnicodeError):
        return json.loads(text)  # It reads a BOM and lone surrogates, and names the line at fault.


def _class_of(entry: Any) -> Any:
    """msgspec analyses a union anew in each call, which takes longer than reading a message."""
    tag = entry.get("type") if isinstance(entry, dict) else None
    return _MESSAGE_CLASSES.get(tag, Message) if isinstance(tag, str) else Message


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
    """Takes a fresh copy, and changes its objects in place."""
    if isinstance(value, dict):
        for field, item in value.items():
            if field in _FREE_FORM_FIELDS:
                value[field] = _packed_text(_encode_free_form(item))
            else:
                value[field] = _packed_text(item) if isinstance(item, str) else _packed(item)
        return value
    return [*map(_packed, value)] if isinstance(value, (list, tuple)) else value


def _packed_text(text: str) -> str | dict[str, list[str | int]]:
    if "\0" not in text and not json_text.has_surrogates(text):
        return text
    chunks = enumerate(re.split(_UNSTORABLE, text))
    return {"chunks": [ord(chunk) if n % 2 else chunk for n, chunk in chunks if chunk]}


def _unpacked(value: Any) -> Any:
    if isinstance(value, list):
        return [*map(_unpacked, value)]
    if not isinstance(value, dict):
        return _whole(value)
    if "chunks" in value and len(value) == 1:
        return _joined(value["chunks"])
    unpacked = {**value}
    for field, item in value.items():
        if field in _FREE_FORM_FIELDS:
            unpacked[field] = _parsed(field, item)
        elif not isinstance(item, str):
            unpacked[field] = _unpacked(item)
    return unpacked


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
        text = stored if isinstance(stored, str) else _unpacked(stored)
        if not isinstance(text, (str, bytes)):
            raise ValueError(f"its type is {type(text).__name__}")
        return json_text.decode(text)
    except ValueError as error:
        raise ValueError(f'"{field}" is not JSON text: {error}') from None


def _unbarred(value: Any) -> Any:
    if isinstance(value, str):
        return value if value.isascii() else re.sub(_BARRED, "", value)
    if isinstance(value, dict):
        return {_unbarred(key): _unbarred(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_unbarred(item) for item in value]
    return value

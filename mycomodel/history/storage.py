"""Histories as versioned JSON."""

import json
import re
from collections.abc import Iterable
from typing import Any

import msgspec

from mycomodel._util import json_text
from mycomodel.errors import HistoryError
from mycomodel.history.validation import each_message, fault_at, input_fault
from mycomodel.messages import AssistantMessage, Message

FORMAT = "mycomodel-history"
VERSION = 1

# JSON would read the escapes of a high and a low surrogate as one character. So a "|" follows
# the escape of a high surrogate that stands before a low one, or before a "|" of its own.
_NEEDS_BAR = re.compile("[\ud800-\udbff](?=[\udc00-\udfff|])")
_BARRED = re.compile(r"\\\\|\\u(d[89ab][0-9a-f]{2})\|")

_encode = json.JSONEncoder(ensure_ascii=False).encode


def dumps(history: Iterable[Message]) -> bytes:
    """UTF-8 JSON, one message a line, that `loads` reads back exactly.

    The history need not be valid: it may be saved in the middle of a round. Raises
    `HistoryError` if a tool input holds something that JSON cannot give back.
    """
    lines = []
    for index, message in each_message(history):
        _check_storable(message, index)
        lines.append("\n" + _encode(msgspec.to_builtins(message, enc_hook=json_text.plain_scalar)))
    text = f'{{"format": "{FORMAT}", "version": {VERSION}, "messages": [{",".join(lines)}\n]}}\n'
    return _NEEDS_BAR.sub(r"\g<0>|", text).encode(errors="backslashreplace")


def loads(data: bytes | str) -> list[Message]:
    """Read what `dumps` wrote. Raises `HistoryError`, naming the place, if it is damaged."""
    try:
        text = data.removeprefix("\ufeff") if isinstance(data, str) else str(data, "utf-8-sig")
        stored = json.loads(_BARRED.sub(_unbar, text))
    except (ValueError, RecursionError) as error:
        raise HistoryError(f"the stored history is not valid JSON: {error}") from None
    history = []
    entries = _entries(stored)[::-1]
    del stored, text  # Each entry is freed once it is read, which spares the garbage collector.
    for index in range(len(entries)):
        try:
            message: Message = msgspec.convert(entries.pop(), Message)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise fault_at(index, f"of the stored history is damaged: {error}") from None
        _check_storable(message, index)
        history.append(message)
    return history


def _entries(stored: Any) -> list[Any]:
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise HistoryError(f'this is not a stored history: "format" is not "{FORMAT}"')
    version = stored.get("version")
    if type(version) is not int or version != VERSION:
        advice = "; upgrade mycomodel" if type(version) is int and version > VERSION else ""
        raise HistoryError(
            f"the stored history has version {version!r}, and this release reads {VERSION}{advice}"
        )
    if not isinstance(entries := stored.get("messages"), list):
        raise HistoryError('the stored history is damaged: "messages" is not a list')
    return entries


def _check_storable(message: Message, index: int) -> None:
    for call in message.tool_uses if isinstance(message, AssistantMessage) else ():
        try:
            json_text.check(call.input, arrays=(list,))
        except ValueError as error:
            raise input_fault(call, index, error) from None


def _unbar(match: re.Match[str]) -> str:
    return chr(int(match[1], 16)) if match[1] else match[0]

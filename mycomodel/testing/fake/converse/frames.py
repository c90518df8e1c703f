"""Writes the frames of an AWS event stream."""

import json
import struct
import zlib
from collections.abc import Mapping

from mycomodel.testing.fake.checks import Json

_STRING = b"\x07"


def event_frame(event: Json) -> bytes:
    """An event or an exception, given as `{name: fields}`."""
    [(name, fields)] = event.items()
    kind = "exception" if name.endswith("Exception") else "event"
    headers = {f":{kind}-type": name, ":content-type": "application/json", ":message-type": kind}
    padding = {"p": "abcdefgh"} if kind == "event" else {}
    return frame(text_headers(headers), json.dumps(fields | padding).encode())


def text_headers(headers: Mapping[str, str]) -> bytes:
    pairs = ((name.encode(), value.encode()) for name, value in headers.items())
    return b"".join(
        bytes([len(name)]) + name + _STRING + struct.pack(">H", len(value)) + value
        for name, value in pairs
    )


def frame(headers: bytes, payload: bytes) -> bytes:
    prelude = with_checksum(struct.pack(">II", 16 + len(headers) + len(payload), len(headers)))
    return with_checksum(prelude + headers + payload)


def with_checksum(data: bytes) -> bytes:
    return data + struct.pack(">I", zlib.crc32(data))

"""What the source of an image or a document says: a URL, or a media type and base64."""

import binascii
import re
from typing import NamedTuple

from mycomodel._util.media_types import HEAD_BYTES, PDF, PNG, sniff, sniff_container

__all__ = [
    "IMAGE_TYPES",
    "PDF",
    "PNG",
    "Source",
    "data_url",
    "is_recording",
    "parse_source",
    "sniff",
]

IMAGE_TYPES = frozenset({PNG, "image/jpeg", "image/gif", "image/webp"})

_URL = re.compile(r"(?!file:)[A-Za-z][A-Za-z0-9+.-]{1,20}://")
_DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+)?(?:;[^;,]{1,200}){0,8}?;base64,", re.IGNORECASE)
_DIGITS = re.compile(r"[A-Za-z0-9+/]*")
_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_CHARACTERS_AT_ONCE = 2**16
_NO_SOURCE = "its source is not a URL, a base64 data URL or base64 (for a file, use from_file)"

# Each request sends all earlier media again. A string keeps its hash, so this check is free the
# second time, and keeps no image alive.
_clean_sources: set[int] = set()
_MAX_CLEAN_SOURCES = 10_000


class Source(NamedTuple):
    """Either `url`, or `base64`. For a URL, `media_type` is only the default."""

    media_type: str
    base64: str = ""
    url: str = ""
    text: str | None = None
    """The content of a text file."""
    given_data_url: str = ""
    """The source itself, if it is what `as_url` would write. It saves a copy of megabytes."""

    def as_url(self) -> str:
        return self.url or self.given_data_url or f"data:{self.media_type};base64,{self.base64}"


def is_recording(media_type: str) -> bool:
    return media_type.startswith(("audio/", "video/"))


def parse_source(source: str, default_type: str) -> Source:
    """Raises `ValueError` for damaged data, and for what is no source, such as a file's path."""
    if _URL.match(source):
        return Source(default_type, url=source)
    header = _DATA_URL.match(source)
    given = source[header.end() :] if header else source
    is_clean = _is_clean(source, given)
    data = given if is_clean else _standard_base64(given)
    head = _head(data)
    # Without a header or a signature, only flawless base64 is not more likely a path.
    is_doubtful = "/" in given[:HEAD_BYTES] or not (is_clean or _is_base64("".join(given.split())))
    if not header and is_doubtful and not sniff(head):
        raise ValueError(_NO_SOURCE)
    if not is_clean and not _is_base64(data):
        raise ValueError(_damage(data))
    media_type = _media_type(head, header[1].lower() if header and header[1] else None)
    media_type = media_type or default_type
    if not media_type.startswith("text/"):
        is_exact = is_clean and header and header[0] == f"data:{media_type};base64,"
        return Source(media_type, data, given_data_url=source if is_exact else "")
    return Source(media_type, data, text=binascii.a2b_base64(data).decode("utf-8-sig"))


def _media_type(head: bytes, declared: str | None) -> str | None:
    """Providers refuse a declared type that the bytes contradict, so the bytes win."""
    sniffed = sniff(head)
    if sniffed in IMAGE_TYPES or sniffed == PDF:
        return sniffed
    if declared is None or declared in (*IMAGE_TYPES, PDF, "application/octet-stream"):
        return sniffed or sniff_container(head) or declared
    # The sender knows more than a container shows: a WebM file may hold only sound.
    return declared


def _is_clean(source: str, data: str) -> bool:
    if hash(source) in _clean_sources:
        return True
    if not _is_base64(data):
        return False
    if len(_clean_sources) >= _MAX_CLEAN_SOURCES:
        _clean_sources.clear()
    _clean_sources.add(hash(source))
    return True


def _is_base64(data: str) -> bool:
    """Whether it is in the strict form that every provider takes."""
    if not data or len(data) % 4 or not data.isascii():
        return False
    others = b"".join(
        data[start : start + _CHARACTERS_AT_ONCE].encode().translate(None, _ALPHABET)
        for start in range(0, len(data), _CHARACTERS_AT_ONCE)
    )
    return others in (b"", b"=", b"==") and data.endswith(others.decode())


def _standard_base64(data: str) -> str:
    """Without line breaks, in the standard alphabet, and padded."""
    data = "".join(data.split()) if "\n" in data or "\r" in data else data.strip()
    digits = data.rstrip("=").replace("-", "+").replace("_", "/")
    return digits + "=" * (-len(digits) % 4)


def _head(data: str) -> bytes:
    digits = data[: _count_digits(data[: HEAD_BYTES * 4 // 3])]
    return binascii.a2b_base64(digits + "A" * (-len(digits) % 4))


def _count_digits(data: str) -> int:
    """How many characters of base64 it starts with."""
    digits = _DIGITS.match(data)
    return digits.end() if digits else 0


def _damage(data: str) -> str:
    digits = _count_digits(data)
    if digits < len(data.rstrip("=")):
        return f"its base64 is damaged: {data[digits]!r} follows the first {digits:,} characters"
    return "its base64 is cut short" if data else "it is empty"


def data_url(data: bytes, media_type: str) -> str:
    return Source(media_type, binascii.b2a_base64(data, newline=False).decode()).as_url()

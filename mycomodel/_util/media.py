"""What the source of an image or a document says: a URL, or a media type and base64."""

import binascii
import re
from typing import NamedTuple

PDF = "application/pdf"
PNG = "image/png"
IMAGE_TYPES = frozenset({PNG, "image/jpeg", "image/gif", "image/webp"})

_URL = re.compile(r"(?!file:)[A-Za-z][A-Za-z0-9+.-]{1,20}://")
_DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+)?(?:;[^;,]{1,200}){0,8}?;base64,", re.IGNORECASE)
_BASE64 = re.compile(r"[A-Za-z0-9+/]+=*")
_SIGNATURES = (
    (re.compile(rb"\x89PNG"), PNG),
    (re.compile(rb"\xff\xd8\xff"), "image/jpeg"),
    (re.compile(rb"GIF8"), "image/gif"),
    (re.compile(rb"RIFF....WEBP", re.DOTALL), "image/webp"),
    (re.compile(rb"%PDF"), PDF),
)


class Source(NamedTuple):
    """Either `url`, or `base64`. For a URL, `media_type` is only the default."""

    media_type: str
    base64: str = ""
    url: str = ""
    text: str | None = None
    """The content of a text file."""

    def as_url(self) -> str:
        return self.url or f"data:{self.media_type};base64,{self.base64}"


def sniff(head: bytes) -> str | None:
    """The media type that the first bytes of a file announce."""
    return next((name for pattern, name in _SIGNATURES if pattern.match(head)), None)


def parse_source(source: str, default_type: str) -> Source:
    """Raises `ValueError` for a string that is no source, such as a file's path."""
    if _URL.match(source):
        return Source(default_type, url=source)
    declared = None
    if header := _DATA_URL.match(source):
        declared, source = header[1] and header[1].lower(), source[header.end() :]
    if "\n" in source:
        source = "".join(source.split())
    # The start is enough to tell a path from base64, and the rest may be many megabytes.
    start = source[:64]
    if not _BASE64.fullmatch(start):
        raise ValueError(
            "its source is not a URL, a base64 data URL or base64 (for a file, use from_file)"
        )
    digits = start.rstrip("=")
    head = binascii.a2b_base64(digits + "A" * (-len(digits) % 4))
    # Providers refuse a declared type that the bytes contradict, so the bytes win.
    media_type = sniff(head) or declared or default_type
    if not media_type.startswith("text/"):
        return Source(media_type, source)
    return Source(media_type, source, text=binascii.a2b_base64(source + "==").decode("utf-8-sig"))


def data_url(data: bytes, media_type: str) -> str:
    return Source(media_type, binascii.b2a_base64(data, newline=False).decode()).as_url()

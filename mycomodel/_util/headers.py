"""Checks that keep a caller's text from becoming another header."""

import re
from collections.abc import Mapping

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def is_header_value(value: object) -> bool:
    return isinstance(value, str) and value.replace("\t", " ").isprintable()


def checked_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """With names in lower case. Raises `ValueError`."""
    for name, value in headers.items():
        if not isinstance(name, str) or not _HEADER_NAME.fullmatch(name):
            raise ValueError("a name in headers is not a valid header name")
        if not is_header_value(value):
            raise ValueError(
                f"the header {name} must be a str with no line break or control character"
            )
        if name.lower() in ("content-length", "transfer-encoding"):
            raise ValueError(f"the header {name} is set by the transport")
    return {name.lower(): value.strip() for name, value in headers.items()}

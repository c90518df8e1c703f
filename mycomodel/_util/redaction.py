"""Keeps secrets out of errors, even when the server echoes them."""

import json
import re
from collections.abc import Iterator
from os.path import commonprefix
from urllib.parse import quote, unquote, urlsplit

from mycomodel.config import BackendConfig
from mycomodel.protocols.endpoint import basic_auth

# Shorter values, such as "1", are no secret and would blot out the message.
_SHORTEST = 3
# Shorter values, such as "ollama", are hidden only where they stand as a word.
_SHORTEST_INSIDE_WORDS = 8
_SHORTEST_START = 24


def scrub(text: str, backend: BackendConfig, *others: str) -> str:
    """The text with the backend's secrets, and the others given, blotted out."""
    secrets = {
        spelling
        for secret in (*_secrets(backend), *others)
        for spelling in _spellings(secret.strip())
        if len(spelling) >= _SHORTEST
    }
    for secret in sorted(secrets, key=lambda secret: (-len(secret), secret)):
        if len(secret) >= _SHORTEST_INSIDE_WORDS:
            text = _without(text, secret)
        elif secret in text:
            text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "***", text)
    return text


def _without(text: str, secret: str) -> str:
    """Blot out a secret, also where the text was cut in the middle of it."""
    start, rest = secret[:_SHORTEST_START], secret[_SHORTEST_START:]
    first, *others = text.split(start)
    shown = (after[len(commonprefix([after, rest])) :] for after in others)  # noqa: RUF071
    return "***".join([first, *shown])


def url_secrets(url: str) -> Iterator[str]:
    parts = urlsplit(url.strip())
    if userinfo := parts.netloc.rpartition("@")[0]:
        yield from (userinfo, basic_auth(userinfo), *userinfo.split(":"))
    yield parts.query
    yield from (pair.partition("=")[2] for pair in parts.query.split("&"))


def _secrets(backend: BackendConfig) -> Iterator[str]:
    if isinstance(backend.auth_token, str):
        yield backend.auth_token
    for value in (backend.headers or {}).values():
        yield from (value, value.strip().rpartition(" ")[2])  # Also without its "Bearer".
    yield from url_secrets(backend.base_url)
    yield from url_secrets(backend.proxy or "")


def _spellings(secret: str) -> set[str]:
    escaped = json.dumps(secret)[1:-1]
    quoted = quote(secret, safe="", errors="replace")
    return {secret, unquote(secret), quoted, escaped, escaped.replace("/", r"\/")}

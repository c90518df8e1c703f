"""Keeps secrets out of errors, even when the server echoes them."""

import binascii
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from os.path import commonprefix
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from mycomodel._util import json_text

# Shorter values, such as "1", are no secret and would blot out the message.
_SHORTEST = 3
# Shorter values, such as "ollama", are hidden only where they stand as a word.
_SHORTEST_INSIDE_WORDS = 8
_SHORTEST_START = 24
# A header or query value is a secret if it is this long, or has such a name.
_LONG_VALUE = 20
_CREDENTIAL_NAME = r"(?i)key|token|secret|auth|pass|pwd|sig|cred|cookie|session|jwt|^code$"
_NEVER_ESCAPED = re.compile(r"[\w.~-]*", re.ASCII)


class Redactor:
    """Puts `***` for each of some secrets, however it is escaped. Its `repr` shows none."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        spellings = {each for secret in secrets for each in _spellings(secret.strip())}
        self._secrets = sorted(spellings, key=lambda secret: (-len(secret), secret))

    def text(self, text: str) -> str:
        for secret in self._secrets:
            if len(secret) >= _SHORTEST_INSIDE_WORDS:
                text = _without(text, secret)
            elif len(secret) >= _SHORTEST and secret in text:
                text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "***", text)
        return text

    def json(self, value: Any) -> Any:
        """A JSON value with its strings redacted."""
        try:
            written = json_text.encode(value).decode() if self._secrets else ""
            for secret in self._secrets:
                if secret[:_SHORTEST_START] in written:
                    return self._each_string(value)
            return value
        except RecursionError:
            return None

    def headers(self, headers: Mapping[str, str]) -> dict[str, str]:
        """A response's headers with names in lower case, and without its cookies."""
        lowered = {name.lower(): value for name, value in headers.items()}
        lowered.pop("set-cookie", None)
        redacted: dict[str, str] = self.json(lowered)
        return redacted

    def _each_string(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.text(name): self._each_string(each) for name, each in value.items()}
        if isinstance(value, list):
            return [self._each_string(each) for each in value]
        return self.text(value) if isinstance(value, str) else value


def url_secrets(url: str) -> Iterator[str]:
    parts = urlsplit(url.strip())
    if userinfo := parts.netloc.rpartition("@")[0]:
        yield from (userinfo, basic_auth(userinfo), *userinfo.split(":"))
    for pair in parts.query.split("&"):
        name, equals, value = pair.partition("=")
        if is_credential(name, value if equals else name):
            yield value if equals else name


def header_secrets(headers: Mapping[str, str]) -> Iterator[str]:
    for name, value in headers.items():
        if is_credential(name, value):
            yield value
            scheme, _, credential = value.strip().partition(" ")
            if scheme.isalpha() and " " not in credential:  # As in "Bearer TOKEN".
                yield credential


def is_credential(name: str, value: str) -> bool:
    return len(value) >= _LONG_VALUE or re.search(_CREDENTIAL_NAME, name) is not None


def public_url(url: str) -> str:
    """The URL without the userinfo, query and fragment, which may hold secrets."""
    scheme, slashes, rest = url.partition("://") if re.match(r"\s*\w+://", url) else ("", "", url)
    address, *tail = re.split(r"[?#]", rest, maxsplit=1)
    if tail and "@" in tail[0]:  # A password may hold the "?" or "#", or a query the "@".
        return scheme + slashes + "***"
    return scheme + slashes + address.rpartition("@")[2]


def basic_auth(userinfo: str) -> str:
    user, _, password = unquote(userinfo).partition(":")
    return binascii.b2a_base64(f"{user}:{password}".encode(), newline=False).decode()


def _without(text: str, secret: str) -> str:
    """Blot out a secret, also where the text was cut in the middle of it."""
    start, rest = secret[:_SHORTEST_START], secret[_SHORTEST_START:]
    if start not in text:
        return text
    first, *others = text.split(start)
    shown = (after[len(commonprefix([after, rest])) :] for after in others)  # noqa: RUF071
    return "***".join([first, *shown])


def _spellings(secret: str) -> set[str]:
    if _NEVER_ESCAPED.fullmatch(secret):
        return {secret} if secret else set()
    escaped = json.dumps(secret)[1:-1]
    quoted = quote(secret, safe="", errors="replace")
    return {secret, unquote(secret), quoted, escaped, escaped.replace("/", r"\/")}

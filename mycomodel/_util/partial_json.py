"""An incremental parser of JSON that is still arriving. Each character is parsed once.

VALUE ── scalar ──────────────> NEXT ── "," ──> VALUE in an array, KEY in an object
  ├── "[" ──> VALUE             NEXT ── "]" or "}" ──> NEXT, or DONE at the root
  └── "{" ──> KEY ── string ──> COLON ── ":" ──> VALUE

An empty container closes from VALUE or KEY. Anything else leads to BROKEN.
"""

import json
import math
import re
from enum import Enum, auto
from typing import Any

from mycomodel._util.json_text import MAX_DEPTH, mend_surrogates

_SPACE = re.compile(r"[ \t\r\n]*")
_STRING_BODY = re.compile(r'(?:[^"\\\x00-\x1f]+|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+')
_CUT_ESCAPE = re.compile(r"(?:\\(?:u[0-9a-fA-F]{0,3})?)?")
_WORD = re.compile(r"[\w+.-]*")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_LITERALS = {"true": True, "false": False, "null": None}
_LONGEST_WORD = 4300  # Python converts no more digits.
_NOTHING: Any = object()

# A value is a copy of the containers and the string that are still open. Copying is paid for by
# the text that has arrived, in items of a list, so that reading after every delta stays linear.
_ITEMS_PER_READ = 2000
_ITEMS_PER_CHARACTER = 250
_ITEMS_PER_ENTRY = 2
_CHARACTERS_PER_ITEM = 4


class _State(Enum):
    VALUE = auto()
    KEY = auto()
    COLON = auto()
    NEXT = auto()
    DONE = auto()
    BROKEN = auto()


class PartialJson:
    """The text must start with `{` or `[`. What follows the end of that value is ignored."""

    def __init__(self) -> None:
        self._state = _State.VALUE
        self._rest = ""  # A number, a literal or an escape that may go on.
        self._open: list[Any] = []
        self._keys: list[str] = []
        self._string: list[str] | None = None
        self._string_length = 0
        self._half = ""  # The first half of a surrogate pair.
        self._shown: Any = None
        self._credit = 0

    def feed(self, text: str) -> None:
        if self._state in (_State.DONE, _State.BROKEN):
            return
        self._credit += _ITEMS_PER_CHARACTER * len(text)
        try:
            self._parse(self._rest + text)
        except ValueError:
            self._state, self._shown = _State.BROKEN, None

    def value(self, *, may_lag: bool) -> Any:
        """The value so far, which later text never changes; `None` if the text is not JSON.

        With `may_lag`, a container of thousands of items, or a string of tens of thousands of
        characters, may be shown as it was a little earlier.
        """
        if self._state in (_State.DONE, _State.BROKEN):
            return self._shown
        self._credit += _ITEMS_PER_READ
        cost = self._string_length // _CHARACTERS_PER_ITEM
        for container in self._open:
            cost += len(container) * (_ITEMS_PER_ENTRY if type(container) is dict else 1)
        if cost <= self._credit or not may_lag:
            self._credit = max(self._credit - cost, 0)
            self._shown = self._copy()
        return self._shown

    def _copy(self) -> Any:
        value = _NOTHING
        if self._state is _State.VALUE and self._string is not None:
            self._string[:] = ["".join(self._string)]
            value = self._string[0]
        elif self._state is _State.VALUE:
            value = _scalar(self._rest)
        for container, key in zip(reversed(self._open), reversed(self._keys), strict=True):
            copy = container.copy()
            if value is not _NOTHING:
                _put(copy, key, value)
            value = copy
        return None if value is _NOTHING else value

    def _parse(self, text: str) -> None:
        self._rest, position = "", 0
        while position < len(text) and self._state is not _State.DONE:
            if self._string is not None:
                position = self._read_string(self._string, text, position)
            elif text[position] in " \t\r\n":
                position = _end(_SPACE, text, position)
            elif self._state is _State.VALUE and text[position] not in '"[]{':
                position = self._read_word(text, position)
            else:
                self._read_mark(text[position])
                position += 1

    def _read_mark(self, mark: str) -> None:
        state = self._state
        if mark == '"' and state in (_State.VALUE, _State.KEY):
            self._string = []
        elif mark == ":" and state is _State.COLON:
            self._state = _State.VALUE
        elif mark == "," and state is _State.NEXT:
            self._state = _State.KEY if type(self._open[-1]) is dict else _State.VALUE
        elif mark in "[{" and state is _State.VALUE and len(self._open) < MAX_DEPTH:
            self._open.append({} if mark == "{" else [])
            self._keys.append("")
            self._state = _State.KEY if mark == "{" else _State.VALUE
        elif self._closes(mark):
            self._keys.pop()
            self._add(self._open.pop())
        else:
            raise ValueError(mark)

    def _closes(self, mark: str) -> bool:
        container = self._open[-1]
        closer, first = ("}", _State.KEY) if type(container) is dict else ("]", _State.VALUE)
        is_empty = self._state is first and not container
        return mark == closer and (self._state is _State.NEXT or is_empty)

    def _read_word(self, text: str, start: int) -> int:
        end = _end(_WORD, text, start)
        word = text[start:end]
        if end == len(text) and len(word) <= _LONGEST_WORD and _may_go_on(word):
            self._rest = word
        elif (value := _scalar(word)) is not _NOTHING:
            self._add(value)
        else:
            raise ValueError(word)
        return end

    def _read_string(self, pieces: list[str], text: str, start: int) -> int:
        end = _end(_STRING_BODY, text, start)
        is_closed = text.startswith('"', end)
        piece = text[start:end]
        piece = self._half + (json.loads(f'"{piece}"') if "\\" in piece else piece)
        self._half = ""
        if not piece.isascii():
            if not is_closed and "\ud800" <= piece[-1] <= "\udbff":
                piece, self._half = piece[:-1], piece[-1]
            piece = mend_surrogates(piece)
        pieces.append(piece)
        self._string_length += len(piece)
        if not is_closed:
            if not _CUT_ESCAPE.fullmatch(text, end):
                raise ValueError(text[end])
            self._rest = text[end:]
            return len(text)
        self._string, self._string_length = None, 0
        if self._state is _State.KEY:
            self._keys[-1], self._state = "".join(pieces), _State.COLON
        else:
            self._add("".join(pieces))
        return end + 1

    def _add(self, value: Any) -> None:
        if self._open:
            _put(self._open[-1], self._keys[-1], value)
            self._state = _State.NEXT
        else:
            self._state, self._shown = _State.DONE, value


def _put(container: Any, key: str, value: Any) -> None:
    if type(container) is dict:
        container[key] = value
    else:
        container.append(value)


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


def _may_go_on(word: str) -> bool:
    is_number = _NUMBER.fullmatch(word) or _NUMBER.fullmatch(word + "0")
    return bool(is_number) or any(literal.startswith(word) for literal in _LITERALS)


def _scalar(word: str) -> Any:
    """The number or literal that a word is, if any."""
    if not (number := _NUMBER.fullmatch(word)) or len(word) > _LONGEST_WORD:
        return _LITERALS.get(word, _NOTHING)
    if not number.lastindex:
        return int(word)
    return value if math.isfinite(value := float(word)) else _NOTHING

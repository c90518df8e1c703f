"""A look at JSON that is still arriving."""

import re
from typing import Any

from msgspec import Struct

from mycomodel._util.partial_json import PartialJson
from mycomodel.parts import (
    ContentKind,
    ContentStart,
    GenerationEvent,
    MessageStart,
    TextDelta,
    ToolUseDelta,
    ToolUseStart,
)

_FENCE = "```json"
_OPENING = re.compile(r"\s*+(?:```(?:json)?\s*+)?(?=[{\[])", re.IGNORECASE)
_BARE_FENCE = re.compile(r"(```(?:json)?\s)\s*", re.IGNORECASE)


class CallPreview(Struct, frozen=True):
    """A call that is being written. It is for display: it is no `ToolUse`, and must not be run."""

    name: str
    partial_input: dict[str, Any]


class JsonPreview:
    """Shows structured output and tool inputs while they stream: `push` each event, read at will.

    Pushing only keeps the text, and a read parses what is new. A value that was handed out never
    changes, but later ones share its finished parts: copy it before you edit it. Nothing is
    validated, and the last string or number may be cut short. A `MessageStart` clears the preview,
    so one can serve a whole conversation.
    """

    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        self._texts: dict[int, _Document] = {}
        self._last_index = 0
        self._whole: _Document | None = None  # All text blocks as one; made at the next read.
        self._calls: dict[int, tuple[str, _Document]] = {}
        self._is_streaming = False

    def push(self, event: GenerationEvent) -> None:
        """Add an event. It never raises: judging the reply is the accumulator's job."""
        self._is_streaming = isinstance(event, TextDelta | ToolUseDelta)
        match event:
            case TextDelta(index, delta) if index in self._texts:
                self._texts[index].pieces.append(delta)
                if index != self._last_index:
                    self._whole = None
                elif self._whole is not None:
                    self._whole.pieces.append(delta)
            case ToolUseDelta(index, delta) if index in self._calls:
                self._calls[index][1].pieces.append(delta)
            case ContentStart(index, ContentKind.TEXT):
                if index in self._texts:
                    self._whole = None
                self._texts[index] = _Document()
                self._last_index = next(reversed(self._texts))
            case ToolUseStart(index, name):
                self._calls[index] = (name, _Document())
            case MessageStart():
                self._clear()

    def output(self) -> Any:
        """The reply so far as plain JSON values, or `None` while it is not the start of JSON."""
        if self._whole is None:
            self._whole = _Document()
            self._whole.pieces = [piece for text in self._texts.values() for piece in text.pieces]
        value = self._whole.value(self._is_streaming)
        if value is None and len(self._texts) > 1:  # Commentary may stand before the answer.
            return self._texts[self._last_index].value(self._is_streaming)
        return value

    def calls(self) -> list[CallPreview]:
        """The calls so far, in order. An input that is not the start of an object shows as `{}`."""
        inputs = ((name, text.value(self._is_streaming)) for name, text in self._calls.values())
        return [CallPreview(name, v if isinstance(v, dict) else {}) for name, v in inputs]


class _Document:
    """Text that may turn out to be JSON, perhaps inside a code fence."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self._parsed = 0
        self._start: str | None = ""  # What has come before any JSON; None once that is settled.
        self._json: PartialJson | None = None

    def value(self, may_lag: bool) -> Any:
        if self._parsed < len(self.pieces):
            self._feed("".join(self.pieces[self._parsed :]))
            self._parsed = len(self.pieces)
        return self._json.value(may_lag=may_lag) if self._json else None

    def _feed(self, text: str) -> None:
        if self._start is not None:
            text, self._start = (self._start + text).lstrip(), None
            # Numbered prose starts like a number, and only an object or an array is worth watching.
            if opening := _OPENING.match(text):
                self._json, text = PartialJson(), text[opening.end() :]
            elif fence := _BARE_FENCE.fullmatch(text):
                self._start = fence[1]
            elif _FENCE.startswith(text.lower()):
                self._start = text
        if self._json:
            self._json.feed(text)

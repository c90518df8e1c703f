"""A look at JSON that is still arriving. It needs the extra `mycomodel[preview]`."""

import re
from typing import Any

from msgspec import Struct

from mycomodel._util import json_text
from mycomodel.parts import (
    ContentKind,
    ContentStart,
    GenerationEvent,
    MessageStart,
    TextDelta,
    ToolUseDelta,
    ToolUseStart,
)

_OPENING_FENCE = re.compile(r"\s*```(?:json)?", re.IGNORECASE)


class CallPreview(Struct, frozen=True):
    """A call that is being written. It is for display: it is no `ToolUse`, and must not be run."""

    name: str
    partial_input: dict[str, Any]


class JsonPreview:
    """Shows structured output and tool inputs while they stream: `push` each event, read at will.

    Pushing only keeps the text. Each read parses all of it, so read as often as you redraw.
    Nothing is validated, and the last string or number may be cut short. A `MessageStart`
    clears the preview, so one can serve a whole conversation.
    """

    def __init__(self) -> None:
        try:
            import jiter  # noqa: F401 (so that a missing extra shows before the request is paid)
        except ImportError as error:
            raise ImportError("JsonPreview needs jiter: install mycomodel[preview]") from error
        self._texts: dict[int, list[str]] = {}
        self._calls: dict[int, tuple[str, list[str]]] = {}

    def push(self, event: GenerationEvent) -> None:
        """Add an event. It never raises: judging the reply is the accumulator's job."""
        match event:
            case TextDelta(index, delta) if index in self._texts:
                self._texts[index].append(delta)
            case ToolUseDelta(index, delta) if index in self._calls:
                self._calls[index][1].append(delta)
            case ContentStart(index, ContentKind.TEXT):
                self._texts[index] = []
            case ToolUseStart(index, name):
                self._calls[index] = (name, [])
            case MessageStart():
                self._texts.clear()
                self._calls.clear()

    def output(self) -> Any:
        """The reply so far as plain JSON values, or `None` while it is not the start of JSON."""
        texts = ["".join(pieces) for pieces in self._texts.values()]
        value = _parse_start("".join(texts))
        # Commentary may stand in blocks before the answer.
        return _parse_start(texts[-1]) if value is None and len(texts) > 1 else value

    def calls(self) -> list[CallPreview]:
        """The calls so far, in order. An input that is not the start of an object shows as `{}`."""
        inputs = ((name, _parse_start("".join(pieces))) for name, pieces in self._calls.values())
        return [CallPreview(name, v if isinstance(v, dict) else {}) for name, v in inputs]


def _parse_start(text: str) -> Any:
    import jiter

    if fence := _OPENING_FENCE.match(text):
        text = text[fence.end() :]
    # Numbered prose starts like a number, and only an object or an array is worth watching.
    if not text.lstrip().startswith(("{", "[")):
        return None
    data = (text if text.isascii() else json_text.mend_surrogates(text)).encode()
    try:
        return jiter.from_json(data, partial_mode="trailing-strings", allow_inf_nan=False)
    except ValueError:
        return None

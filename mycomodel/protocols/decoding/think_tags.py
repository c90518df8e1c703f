"""Splits a `<think>` block off the start of an answer, wherever the deltas are cut.

START ── "<think>" ──> OPENED ── text ──> THINKING ── "</think>" ──> CLOSED ── text ──> ANSWER
  └───────────────────────────── anything else ───────────────────────────────────────────┘

Whitespace before and after each tag counts as part of it, except at the thought's end.
"""

from enum import Enum, auto

_OPEN, _CLOSE = "<think>", "</think>"


class _State(Enum):
    START = auto()
    OPENED = auto()
    THINKING = auto()
    CLOSED = auto()
    ANSWER = auto()


class ThinkTags:
    def __init__(self) -> None:
        self.opening: list[str] = []
        self.closing: list[str] = []
        """With `opening`, what is needed to put the text together again."""
        self.held = ""
        """What may be the start of a tag."""
        self._state = _State.START

    @property
    def is_undecided(self) -> bool:
        return self._state is _State.START

    @property
    def is_past(self) -> bool:
        return self._state is _State.ANSWER

    def split(self, text: str) -> tuple[str, str]:
        """The thought and the answer that this delta adds."""
        text, self.held, thought = self.held + text, "", ""
        if self._state is _State.START:
            text = _move_blanks(text, self.opening)
            if not text.startswith(_OPEN):
                self.held = text
                return ("", "") if _OPEN.startswith(text) else self.flush()
            self.opening.append(_OPEN)
            text, self._state = text.removeprefix(_OPEN), _State.OPENED
        if self._state is _State.OPENED and (text := _move_blanks(text, self.opening)):
            self._state = _State.THINKING
        if self._state is _State.THINKING:
            thought, tag, text = text.partition(_CLOSE)
            if tag:
                self.closing.append(tag)
                self._state = _State.CLOSED
            elif (at := thought.rfind("<")) >= 0 and _CLOSE.startswith(thought[at:]):
                thought, self.held = thought[:at], thought[at:]
        if self._state is _State.CLOSED and (text := _move_blanks(text, self.closing)):
            self._state = _State.ANSWER
        return thought, text

    def flush(self) -> tuple[str, str]:
        """The thought and the answer that were held back."""
        held, self.held = self.held, ""
        if self._state is not _State.START:
            return held, ""
        text, self.opening, self._state = "".join(self.opening) + held, [], _State.ANSWER
        return "", text


def _move_blanks(text: str, into: list[str]) -> str:
    rest = text.lstrip()
    if len(rest) < len(text):
        into.append(text[: len(text) - len(rest)])
    return rest

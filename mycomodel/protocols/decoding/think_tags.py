"""Splits a `<think>` block off the start of an answer, wherever the deltas are cut.

start ── "<think>" ──> opened ── text ──> thinking ── "</think>" ──> closed ── text ──> answer
  └───────────────────────────── anything else ───────────────────────────────────────────┘

Whitespace before and after each tag counts as part of it, except at the thought's end.
"""

from typing import Literal

_OPEN, _CLOSE = "<think>", "</think>"


class ThinkTags:
    def __init__(self) -> None:
        self.opening: list[str] = []
        self.closing: list[str] = []
        """With `opening`, what is needed to put the text together again."""
        self.held = ""
        """What may be the start of a tag."""
        self.state: Literal["start", "opened", "thinking", "closed", "answer"] = "start"

    def split(self, text: str) -> tuple[str, str]:
        """The thought and the answer that this delta adds."""
        text, self.held, thought = self.held + text, "", ""
        if self.state == "start":
            text = _move_blanks(text, self.opening)
            if not text.startswith(_OPEN):
                self.held = text
                return ("", "") if _OPEN.startswith(text) else self.flush()
            self.opening.append(_OPEN)
            text, self.state = text.removeprefix(_OPEN), "opened"
        if self.state == "opened" and (text := _move_blanks(text, self.opening)):
            self.state = "thinking"
        if self.state == "thinking":
            thought, tag, text = text.partition(_CLOSE)
            if tag:
                self.closing.append(tag)
                self.state = "closed"
            elif (at := thought.rfind("<")) >= 0 and _CLOSE.startswith(thought[at:]):
                thought, self.held = thought[:at], thought[at:]
        if self.state == "closed" and (text := _move_blanks(text, self.closing)):
            self.state = "answer"
        return thought, text

    def flush(self) -> tuple[str, str]:
        """The thought and the answer that were held back."""
        held, self.held = self.held, ""
        if self.state != "start":
            return held, ""
        text, self.opening, self.state = "".join(self.opening) + held, [], "answer"
        return "", text


def _move_blanks(text: str, into: list[str]) -> str:
    rest = text.lstrip()
    if len(rest) < len(text):
        into.append(text[: len(text) - len(rest)])
    return rest

"""A history as Anthropic messages."""

from collections.abc import Sequence
from itertools import filterfalse
from typing import Any

from msgspec import UNSET, Raw

from mycomodel._util.media import PDF, Source
from mycomodel.content import Thinking
from mycomodel.messages import AssistantMessage, Piece, TurnEndReason
from mycomodel.protocols.encoding.attachments import Admitted
from mycomodel.protocols.encoding.turns import (
    Transcript,
    WireCall,
    WireResult,
    is_blank,
    moved,
    text_at,
)
from mycomodel_wire import anthropic as wire


class AnthropicTranscript(Transcript):
    in_tool_loop = False
    """The last user turn holds results."""
    loop_has_thinking = False
    """The turns of the latest tool loop go with the thinking that they began with."""
    container: str | None = None
    """Where the provider's code runs that last called one of our tools."""

    def takes_document(self, source: Source) -> bool:
        return source.media_type == PDF

    def write_user(self, blocks: list[Admitted]) -> None:
        content: list[Any] = list(map(_block, blocks))
        if self.items and type(self.items[-1]) is wire.UserMessage:
            self.items[-1].content += content  # type: ignore[operator]
        else:
            self.items.append(wire.UserMessage(content=content))
            self.in_tool_loop = False

    def write_results(self, results: list[WireResult]) -> list[Admitted]:
        content: list[wire.UserBlock] = []
        left_over: list[Admitted] = []
        for id, blocks, is_error in results:
            if is_error:  # An error must have text, and nothing else.
                if media := [block for block in blocks if not isinstance(block, str)]:
                    left_over += moved(id, media)
                blocks = [b for b in blocks if isinstance(b, str) and not is_blank(b)] or ["Error"]
            result = wire.ToolResult(tool_use_id=id, is_error=is_error or UNSET)
            if len(blocks) == 1 and isinstance(text := blocks[0], str):
                result.content = UNSET if is_blank(text) else text
            else:
                result.content = list(map(_block, filterfalse(is_blank, blocks))) or UNSET
            content.append(result)
        self.items.append(wire.UserMessage(content=content))
        self.in_tool_loop = True
        return left_over

    def write_plain(self, turn: AssistantMessage, text: str, calls: list[WireCall]) -> None:
        content: list[wire.AssistantBlock] = [wire.Text(text=text)] if text else []
        for id, name, input in calls:
            content.append(wire.ToolUse(id=id, name=name, input=Raw(input)))
        self.items.append(wire.AssistantMessage(content=content))
        # Within a loop a model with a budget thinks only once, so a later turn may have none.
        if not self.in_tool_loop:
            self.loop_has_thinking = False
        elif self.loop_has_thinking:
            self.loop_has_thinking = not any(isinstance(b, Thinking) for b in turn.content)

    def write_replayed(
        self, turn: AssistantMessage, layout: Sequence[Piece], calls: list[WireCall]
    ) -> None:
        content = [_replayed(piece, turn, calls, self.same_prefix) for piece in layout]
        for piece in layout:
            if piece.kind == "call":
                self.container = piece.state.get("container") or self.container
        last = content[-1] if content else None
        if turn.turn_end_reason is TurnEndReason.PAUSED and isinstance(last, wire.Text):
            last.text = last.text.rstrip()  # A request may not end in the assistant's whitespace.
        if self.items and isinstance(self.items[-1], wire.AssistantMessage):
            self.items[-1].content += content  # type: ignore[operator]
            return
        self.items.append(wire.AssistantMessage(content=content))
        if not self.in_tool_loop:
            self.loop_has_thinking = any(piece.kind == "reasoning" for piece in layout)


def _block(block: Admitted) -> wire.ResultBlock:
    if isinstance(block, str):
        return wire.Text(text=block)
    source: wire.Source = (
        wire.UrlSource(url=block.source.url)
        if block.source.url
        else wire.Base64Source(media_type=block.source.media_type, data=block.source.base64)
    )
    if block.is_image:
        return wire.Image(source=source)
    return wire.Document(source=source, title=block.name or UNSET)


def _replayed(
    piece: Piece, turn: AssistantMessage, calls: list[WireCall], with_citations: bool
) -> wire.AssistantBlock:
    state = piece.state
    match piece.kind:
        case "text":
            return wire.Text(
                text=text_at(turn, piece.refs),
                citations=state.get("citations", UNSET) if with_citations else UNSET,
            )
        case "call":
            id, name, input = calls[piece.refs[0]]
            return wire.ToolUse(
                id=id, name=name, input=Raw(input), caller=state.get("caller", UNSET)
            )
        case "reasoning" if "data" in state:
            return wire.RedactedThinking(data=state["data"])
        case "reasoning":
            return wire.Thinking(thinking=text_at(turn, piece.refs), signature=state["signature"])
    return state

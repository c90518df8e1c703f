"""A history as Chat messages."""

from collections.abc import Sequence

from msgspec import UNSET

from mycomodel._util.media import PDF, Source
from mycomodel.messages import AssistantMessage, Piece
from mycomodel.protocols.encoding.attachments import Admitted, joined
from mycomodel.protocols.encoding.turns import (
    Transcript,
    WireCall,
    WireResult,
    flagged,
    moved,
    text_at,
)
from mycomodel_wire import completions as wire

_BRIDGE = "I have the results."


class CompletionsTranscript(Transcript):
    def takes_document(self, source: Source) -> bool:
        return source.media_type == PDF and not source.url

    def write_user(self, blocks: list[Admitted]) -> None:
        if self.call.dialect.alternates and self.items and type(self.items[-1]) is wire.ToolMessage:
            self.items.append(self._assistant(_BRIDGE, []))
        content = joined(blocks) or [_part(block) for block in blocks]
        self.items.append(wire.UserMessage(content=content))

    def write_results(self, results: list[WireResult]) -> list[Admitted]:
        left_over: list[Admitted] = []
        for id, content, is_error in results:
            blocks = flagged(content, is_error)
            if (text := joined(blocks)) is None:  # Only a user message can hold media.
                left_over += moved(id, [block for block in blocks if not isinstance(block, str)])
                note = "[Attached in the next user message.]"
                text = "\n\n".join([block if isinstance(block, str) else note for block in blocks])
            self.items.append(wire.ToolMessage(tool_call_id=id, content=text))
        return left_over

    def write_plain(self, turn: AssistantMessage, text: str, calls: list[WireCall]) -> None:
        self.items.append(self._assistant(text, calls))

    def write_replayed(
        self, turn: AssistantMessage, layout: Sequence[Piece], calls: list[WireCall]
    ) -> None:
        text = "".join([text_at(turn, piece.refs) for piece in layout if piece.kind == "text"])
        message = self._assistant(text, calls)
        for piece in layout:
            if piece.kind == "reasoning":
                _add_reasoning(message, piece, text_at(turn, piece.refs), text)
            elif piece.kind == "call" and piece.state and message.tool_calls:
                message.tool_calls[piece.refs[0]].extra_content = piece.state["extra_content"]
        self.items.append(message)

    def _assistant(self, text: str, calls: list[WireCall]) -> wire.AssistantMessage:
        """A plain turn, with the stand-ins that the server needs in place of reasoning."""
        dialect = self.call.dialect
        message = wire.AssistantMessage(content=text or UNSET)
        if calls:
            message.tool_calls = []
            for id, name, input in calls:
                function = wire.CalledFunction(name=name, arguments=input.decode())
                message.tool_calls.append(wire.ToolCall(id=id, function=function))
            if dialect.signature_stand_in:
                signature = {"thought_signature": dialect.signature_stand_in}
                message.tool_calls[0].extra_content = {"google": signature}
        if dialect.reasoning_stand_in is not None:
            message.reasoning_content = dialect.reasoning_stand_in
        return message


def _part(block: Admitted) -> wire.UserPart:
    if isinstance(block, str):
        return wire.TextPart(text=block)
    if block.is_image:
        return wire.ImagePart(image_url=wire.ImageUrl(url=block.source.as_url()))
    return wire.FilePart(file=wire.File(filename=block.filename, file_data=block.source.as_url()))


def _add_reasoning(message: wire.AssistantMessage, piece: Piece, thought: str, text: str) -> None:
    """Reasoning goes back in the field that it came in."""
    message.reasoning_details = piece.state.get("details", UNSET)
    match piece.state.get("field"):
        case "reasoning_content":
            message.reasoning_content = thought
        case "reasoning" if not message.reasoning_details:
            message.reasoning = thought
        case "content":
            message.content = [wire.ThinkingPart(thinking=[wire.TextPart(text=thought)])]
            if text:
                message.content.append(wire.TextPart(text=text))

"""A history as Responses items. No item carries an id, since an id demands its siblings."""

from collections.abc import Sequence

from msgspec import UNSET

from mycomodel._util.media import Source
from mycomodel.messages import AssistantMessage, Piece
from mycomodel.protocols.encoding.attachments import Admitted, joined
from mycomodel.protocols.encoding.turns import Transcript, WireCall, WireResult, flagged, text_at
from mycomodel_wire import responses as wire


class ResponsesTranscript(Transcript):
    def takes_document(self, source: Source) -> bool:
        return True

    def write_user(self, blocks: list[Admitted]) -> None:
        self.items.append(wire.Message(role="user", content=list(map(_part, blocks))))

    def write_results(self, results: list[WireResult]) -> list[Admitted]:
        for id, content, is_error in results:
            blocks = flagged(content, is_error)
            text = joined(blocks)
            output = [_part(block) for block in blocks if block] if text is None else text
            self.items.append(wire.FunctionCallOutput(call_id=id, output=output))
        return []

    def write_plain(self, turn: AssistantMessage, text: str, calls: list[WireCall]) -> None:
        if text:
            self.items.append(wire.Message(role="assistant", content=text))
        for id, name, input in calls:
            self.items.append(wire.FunctionCall(call_id=id, name=name, arguments=input.decode()))

    def write_replayed(
        self, turn: AssistantMessage, layout: Sequence[Piece], calls: list[WireCall]
    ) -> None:
        if self.call.dialect.calls_last:
            layout = sorted(layout, key=lambda piece: piece.kind == "call")
        self.items += [_replayed(piece, turn, calls) for piece in layout]


def _part(block: Admitted) -> wire.InputPart:
    if isinstance(block, str):
        return wire.InputText(text=block)
    if block.is_image:
        return wire.InputImage(image_url=block.source.as_url(), detail="auto")
    if block.source.url:
        return wire.InputFile(file_url=block.source.url)
    return wire.InputFile(filename=block.filename, file_data=block.source.as_url())


def _replayed(piece: Piece, turn: AssistantMessage, calls: list[WireCall]) -> wire.InputItem:
    state = piece.state
    if piece.kind == "text":
        text = text_at(turn, piece.refs)
        return wire.Message(role="assistant", content=text, phase=state.get("phase", UNSET))
    if piece.kind == "call":
        id, name, input = calls[piece.refs[0]]
        return wire.FunctionCall(
            call_id=id, name=name, arguments=input.decode(), namespace=state.get("namespace", UNSET)
        )
    summary = [wire.SummaryText(text=text_at(turn, [ref])) for ref in piece.refs]
    content = [wire.ReasoningText(text=text_at(turn, [ref])) for ref in state.get("content", ())]
    return wire.Reasoning(
        summary=summary,
        content=content or UNSET,
        encrypted_content=state.get("encrypted_content", UNSET),
    )

"""Reads the answer of a token-counting endpoint, as a reply that has only usage."""

from typing import Any, ClassVar

import msgspec

from mycomodel.errors import MalformedResponseError
from mycomodel.messages import Piece
from mycomodel.protocols.decoding.reader import Reader, shaped


class CountReader(Reader):
    decoder = msgspec.json.Decoder()
    answer: ClassVar[type]

    def on_event(self, event: Any) -> None:
        raise MalformedResponseError("the server sent a stream instead of a count")

    def on_whole(self, body: dict[str, Any]) -> None:
        self.usage.report(input=shaped(body, self.answer).input_tokens)

    def layout(self) -> list[Piece]:
        return []

"""Reads the answer of a token-counting endpoint, as a reply that has only usage."""

from collections.abc import Callable
from typing import Any

from mycomodel.errors import MalformedResponseError
from mycomodel.messages import TurnEndReason
from mycomodel.parts import TurnEnd
from mycomodel.protocols.decoding.reader import Reader, ReplyContext


class CountReader(Reader[Any]):
    def __init__(
        self, context: ReplyContext, input_tokens: Callable[[dict[str, Any]], int]
    ) -> None:
        super().__init__(context)
        self._input_tokens = input_tokens

    def on_event(self, event: Any) -> None:
        raise MalformedResponseError("the server sent a stream instead of a count")

    def on_whole(self, body: dict[str, Any]) -> None:
        self.usage.report(input=self._input_tokens(body))

    def finish(self) -> None:
        if not (usage := self.usage.total()):
            raise MalformedResponseError("the server sent no count")
        self.builder.start()
        self.builder.parts += [usage, TurnEnd(TurnEndReason.END_TURN)]

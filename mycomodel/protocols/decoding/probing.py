"""Reads the answer to a probe, as a reply that has nothing in it."""

from collections.abc import Callable
from typing import Any

from mycomodel.errors import MalformedResponseError
from mycomodel.messages import TurnEndReason
from mycomodel.parts import TurnEnd
from mycomodel.protocols.decoding.reader import Reader, ReplyContext


class ProbeReader(Reader[Any]):
    def __init__(self, context: ReplyContext, take: Callable[[dict[str, Any]], None]) -> None:
        super().__init__(context)
        self._take = take
        self._is_answered = False

    def on_event(self, event: Any) -> None:
        raise MalformedResponseError("the server sent a stream instead of the model's details")

    def on_whole(self, body: dict[str, Any]) -> None:
        self._take(body)
        self._is_answered = True

    def finish(self) -> None:
        if not self._is_answered:
            raise MalformedResponseError("the server sent no details of the model")
        self.builder.start()
        self.builder.parts.append(TurnEnd(TurnEndReason.END_TURN))

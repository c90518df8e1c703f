"""Gemini's calls. Each comes whole, unless Vertex was asked to stream its arguments."""

from typing import Any

from mycomodel.errors import MalformedResponseError
from mycomodel.protocols.decoding.builder import PartBuilder
from mycomodel.protocols.decoding.values import arguments_text
from mycomodel.protocols.gemini.arguments import PartialArguments
from mycomodel.protocols.gemini.layout import Item, Shown
from mycomodel_wire import gemini as wire


class Calls:
    """A call that is never closed gets no arguments, and so cannot pass for a whole one."""

    def __init__(self, builder: PartBuilder, items: list[Item]) -> None:
        self._builder = builder
        self._items = items
        self._open: tuple[Shown, PartialArguments] | None = None
        self._unfinished: set[str] = set()  # The paths of strings that are to go on.

    def add(self, call: wire.ReplyCall, signature: str | None) -> None:
        item, arguments = self._open = self._continued(call) or self._begin(call)
        for name, value in (("id", call.id), ("signature", signature)):
            if value:
                item.state.setdefault(name, value)
        for partial in call.partialArgs or ():
            arguments.add(partial)
            if partial.willContinue:
                self._unfinished.add(partial.jsonPath)
            else:
                self._unfinished.discard(partial.jsonPath)
        if not call.willContinue:
            self._close(item, arguments.whole())

    def _continued(self, call: wire.ReplyCall) -> tuple[Shown, PartialArguments] | None:
        if self._open and (call.name or call.args):
            name = self._open[0].block.name
            raise MalformedResponseError(f"another call began inside the call of {name!r}")
        return self._open

    def _begin(self, call: wire.ReplyCall) -> tuple[Shown, PartialArguments]:
        item = Shown(self._builder.block(name=call.name or ""), {})
        self._builder.open(item.block)
        self._items.append(item)
        return item, PartialArguments(call.args or {})

    def _close(self, item: Shown, arguments: dict[str, Any]) -> None:
        if self._unfinished:
            raise MalformedResponseError(
                f"the call of {item.block.name!r} ended inside {min(self._unfinished)[:200]}"
            )
        self._builder.add(item.block, arguments_text(arguments))
        item.block.closed = True
        self._open = None

"""Sorts fragments into calls, on servers that number and name them in every possible way."""

from typing import Any

from mycomodel._util import json_text
from mycomodel.errors import MalformedResponseError
from mycomodel.protocols.decoding.builder import Block, Reply
from mycomodel.protocols.decoding.reader import kept
from mycomodel_wire import completions as wire

_NOTHING = wire.FunctionDelta()


class Call:
    __slots__ = ("_seemed_whole", "block", "early", "extra_content", "id")

    def __init__(self, block: Block) -> None:
        self.block = block
        self.id = ""
        self.early: list[str] = []  # Arguments that came before the name.
        self.extra_content: dict[str, Any] | None = None
        self._seemed_whole = False

    def is_whole(self) -> bool:
        """After one false alarm the answer is always no, so that the cost stays linear."""
        pieces = self.block.pieces
        if self._seemed_whole or not (pieces and pieces[-1].rstrip().endswith("}")):
            return False
        try:
            json_text.decode(self.block.text)
        except ValueError:
            self._seemed_whole = True
        return not self._seemed_whole


class CallSorter:
    def __init__(self, reply: Reply) -> None:
        self.calls: list[Call] = []
        self._reply = reply
        self._by_index: dict[object, Call] = {}
        self._by_id: dict[str, Call] = {}

    def take(self, fragments: list[wire.CallDelta]) -> None:
        for fragment in fragments:
            function = fragment.function or _NOTHING
            arguments = function.arguments or ""
            if not isinstance(arguments, str):
                arguments = json_text.encode(kept(arguments)).decode()
            call = self._by_index.get(fragment.index)
            if call is None or function.name or fragment.id:
                id, name = fragment.id or "", function.name or ""
                if not (id or name or arguments):
                    continue
                call = self._identify(self._find(call, id, name, arguments), id, name)
                self._by_index[fragment.index] = call
                if name and call.block.pieces == [arguments] and call.is_whole():
                    continue  # The whole call, sent again.
            if fragment.extra_content:
                call.extra_content = kept(fragment.extra_content)
            if call.block.name:
                self._reply.add(call.block, arguments)
            else:
                call.early.append(arguments)

    def _find(self, at_index: Call | None, id: str, name: str, arguments: str) -> Call | None:
        """The call that a fragment with an id, a name or a new index goes on with, if any."""
        if id:
            if at_index and at_index.id in ("", id):
                return at_index
            # A known id that comes with a name at a new index is another call with the same id.
            return self._by_id.get(id) if at_index or not name else None
        if not name:
            return self.calls[-1] if self.calls else None
        # With no ids and one index, only a whole call before it shows that a name starts another.
        if at_index and (name != at_index.block.name or arguments.lstrip().startswith("{")):
            return None if at_index.is_whole() else at_index
        return at_index

    def _identify(self, call: Call | None, id: str, name: str) -> Call:
        if call is None:
            call = Call(self._reply.block())
            self.calls.append(call)
        if id:
            call.id = id
            self._by_id[id] = call
        block = call.block
        if name and not block.name:
            block.name = name
            self._reply.open(block)
            self._reply.add(block, "".join(call.early))
        elif name and name != block.name:
            raise MalformedResponseError(f"the call of {block.name!r} changed its name to {name!r}")
        return call

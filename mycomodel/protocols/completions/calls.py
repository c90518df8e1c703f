"""Sorts fragments into calls, on servers that number and name them in every possible way."""

from typing import Any

from mycomodel import jsontext
from mycomodel.errors import MalformedResponseError
from mycomodel.protocols.reader import kept
from mycomodel.protocols.reply import Block, Reply
from mycomodel_wire import completions as wire

_NOTHING = wire.FunctionDelta()


class Call:
    __slots__ = ("block", "early", "extra_content", "id")

    def __init__(self, block: Block) -> None:
        self.block = block
        self.id = ""
        self.early: list[str] = []  # Arguments that came before the name.
        self.extra_content: dict[str, Any] | None = None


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
                arguments = jsontext.encode(kept(arguments)).decode()
            call = self._by_index.get(fragment.index)
            if call is None or function.name or fragment.id:
                if not (function.name or fragment.id or arguments):
                    continue
                call = self._find(call, fragment.id or "", function.name or "", arguments)
                self._by_index[fragment.index] = call
            if fragment.extra_content:
                call.extra_content = kept(fragment.extra_content)
            if call.block.name:
                self._reply.add(call.block, arguments)
            else:
                call.early.append(arguments)

    def _find(self, at_index: Call | None, id: str, name: str, arguments: str) -> Call:
        """The call that a fragment with an id, a name or a new index belongs to."""
        call = at_index
        if id and not (call and call.id in ("", id)):
            # A known id that comes with a name at a new index is another call with the same id.
            call = self._by_id.get(id) if at_index or not name else None
        elif not call and not name and self.calls:
            call = self.calls[-1]
        if call is None or (name and _starts_another(call.block, name, arguments)):
            call = Call(self._reply.block())
            self.calls.append(call)
        if id:
            call.id = id
            self._by_id[id] = call
        if name and not call.block.name:
            call.block.name = name
            self._reply.open(call.block)
            self._reply.add(call.block, "".join(call.early))
        return call


def _starts_another(call: Block, name: str, arguments: str) -> bool:
    """Whether a fragment that repeats a name, with no new id, is a new call all the same."""
    if not call.name:
        return False
    closed = bool(call.pieces) and call.pieces[-1].rstrip().endswith("}")
    if closed and (name != call.name or arguments.lstrip().startswith("{")):
        try:
            jsontext.decode(call.text)
            return True
        except ValueError:
            pass
    if name != call.name:
        raise MalformedResponseError(f"the call of {call.name!r} changed its name to {name!r}")
    return False

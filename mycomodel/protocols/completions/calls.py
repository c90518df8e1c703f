"""Sorts fragments into calls, on servers that number, name and repeat them in every way."""

from typing import Any

from mycomodel._util import json_text
from mycomodel.errors import MalformedResponseError
from mycomodel.protocols.decoding.builder import Block, PartBuilder
from mycomodel.protocols.decoding.values import arguments_text, require_storable, unsupported_output
from mycomodel.protocols.framing import Frame
from mycomodel_wire import completions as wire

_NOTHING = wire.FunctionDelta()


class PendingToolCall:
    """A call that is arriving.

    A part that is emitted cannot be taken back. So from the first fragment that may not simply
    go on with the arguments, fragments are held, and `settle` picks the reading that is JSON.
    """

    __slots__ = ("_seemed_whole", "block", "extra_content", "held", "id", "is_streaming")

    def __init__(self, block: Block) -> None:
        self.block = block
        self.id = ""
        self.extra_content: dict[str, Any] | None = None
        self.held: list[str] = []
        self.is_streaming = False
        """It has a name and some arguments, and nothing is held."""
        self._seemed_whole = False

    def add(self, fragment: str, builder: PartBuilder) -> None:
        if not fragment:
            return
        start = fragment.lstrip()[:1]
        if self.held == ["{}"] and not self.block.pieces and start == "{":
            self.held.clear()  # A placeholder, which the real arguments follow.
        if self.block.pieces:
            is_doubtful = start == "{" and (self._is_start_of(fragment) or self.is_whole())
        else:
            is_doubtful = start == '"' or fragment == "{}" or not self.block.name
        if self.held or is_doubtful:
            self.held.append(fragment)
        else:
            builder.add(self.block, fragment)
        self.is_streaming = not self.held

    def settle(self, builder: PartBuilder) -> None:
        builder.open(self.block)  # Raises for a call that never got a name.
        if not self.held:
            return
        fragments, self.held = self.held, []
        emitted, held, last = self.block.text, "".join(fragments), fragments[-1]
        if (value := _decoded(emitted + held)) is None:
            if json_text.are_equal(emitted, held):
                return  # The whole call was sent again.
            if all(last.startswith(each) for each in (emitted, *fragments)):
                held = last.removeprefix(emitted)  # Each fragment held all the arguments so far.
        elif isinstance(value, str):
            held = value  # They were encoded twice.
        builder.add(self.block, held)

    def is_whole(self) -> bool:
        """After one false alarm the answer is always no, so that the cost stays linear."""
        pieces = self.held or self.block.pieces
        if self._seemed_whole or not (pieces and pieces[-1].rstrip().endswith(("}", '}"'))):
            return False
        is_whole = any(map(_is_json, (self.block.text + "".join(self.held), *self.held[-1:])))
        self._seemed_whole = not is_whole
        return is_whole

    def is_same(self, name: str, arguments: str) -> bool:
        so_far = self.block.text + "".join(self.held)
        return name == self.block.name and json_text.are_equal(arguments, so_far)

    def _is_start_of(self, fragment: str) -> bool:
        at = 0
        for piece in self.block.pieces:
            if not fragment.startswith(piece, at):
                return False
            at += len(piece)
        return True


class CallSorter:
    def __init__(self, builder: PartBuilder) -> None:
        self.calls: list[PendingToolCall] = []
        # Frames in which a fragment had no arguments: those that name a call, and the others.
        self._empty_openings: list[Frame] = []
        self._empty_fragments: list[Frame] = []
        self._builder = builder
        self._by_index: dict[object, PendingToolCall] = {}
        self._by_id: dict[str, PendingToolCall] = {}

    def take(self, fragments: list[wire.CallDelta], frame: Frame) -> None:
        for fragment in fragments:
            function = fragment.function or _without_function(fragment)
            arguments = function.arguments or ""
            if not arguments:
                _note(frame, self._empty_openings if function.name else self._empty_fragments)
            elif not isinstance(arguments, str):
                arguments = arguments_text(arguments)
            call = self._by_index.get(fragment.index)
            if call is None or function.name or fragment.id:
                id, name = fragment.id or "", function.name or ""
                if not (id or name or arguments):
                    continue
                call = self._identify(self._find(call, id, name, arguments), id, name)
                self._by_index[fragment.index] = call
            if fragment.extra_content:
                call.extra_content = require_storable(fragment.extra_content)
            if call.is_streaming and "{" not in arguments:
                self._builder.add(call.block, arguments)
            else:
                call.add(arguments, self._builder)

    def take_whole(self, calls: list[wire.CallDelta], frame: Frame) -> None:
        """Take the calls of a final `message`, which may repeat those of the deltas."""
        unclaimed = iter(list(self.calls))
        for whole in calls:
            function = whole.function or _without_function(whole)
            known = self._by_id.get(whole.id or "") if self.calls else None
            if not (whole.id and self._by_id):
                known = next(unclaimed, None)
            elif known and known not in unclaimed:
                known = None  # Another call with the same id.
            call = self._identify(known, whole.id or "", function.name or "")
            call.extra_content = require_storable(whole.extra_content) or call.extra_content
            arguments = function.arguments or ""
            arguments = arguments if isinstance(arguments, str) else arguments_text(arguments)
            if call.block.pieces:
                call.settle(self._builder)
                self._builder.complete_call(call.block, arguments)
            elif arguments:
                call.held = [arguments]
            else:
                _note(frame, self._empty_fragments)

    def doubtful_frames(self) -> list[Frame]:
        """Those that may hold arguments in a field that `Chunk` lacks. Ask after `settle`."""
        for call in self.calls:
            if ":" not in call.block.text:  # It has no argument.
                return self._empty_openings + self._empty_fragments
        return self._empty_fragments

    def _find(
        self, at_index: PendingToolCall | None, id: str, name: str, arguments: str
    ) -> PendingToolCall | None:
        """The call that a fragment with an id, a name or a new index goes on with, if any."""
        if id:
            if at_index and at_index.id in ("", id):
                return at_index
            if name:  # A known id with a name at a new index is another call, or a repeat.
                known = self._by_id.get(id)
                return known if at_index or (known and known.is_same(name, arguments)) else None
            # Some servers give each fragment a fresh id.
            return self._by_id.get(id) or (None if at_index and at_index.is_whole() else at_index)
        if not name:
            return self.calls[-1] if self.calls else None
        if at_index and not at_index.block.name:
            return at_index
        # With no ids and one index, only a whole call before it shows that a name starts another.
        if at_index and (name != at_index.block.name or arguments.lstrip().startswith("{")):
            return None if at_index.is_whole() else at_index
        return at_index

    def _identify(self, call: PendingToolCall | None, id: str, name: str) -> PendingToolCall:
        if call is None:
            call = PendingToolCall(self._builder.block())
            self.calls.append(call)
        if id:
            call.id = call.id or id
            self._by_id[id] = call
        block = call.block
        if name and not block.name:
            block.name = name
            self._builder.open(block)
        elif name and name != block.name:
            raise MalformedResponseError(f"the call of {block.name!r} changed its name to {name!r}")
        return call


def _note(frame: Frame, frames: list[Frame]) -> None:
    """Once, however many fragments it has."""
    if not frames or frames[-1] is not frame:
        frames.append(frame)


def _without_function(fragment: wire.CallDelta) -> wire.FunctionDelta:
    if fragment.custom:
        raise unsupported_output("a call of a custom tool")
    return _NOTHING


def _decoded(text: str) -> Any:
    try:
        return json_text.decode(text)
    except ValueError:
        return None


def _is_json(text: str) -> bool:
    return _decoded(text) is not None

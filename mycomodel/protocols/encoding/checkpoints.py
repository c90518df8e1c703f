"""Remembers the work on the start of a history, since an agent sends it again at every turn.

There is one checkpoint for each first message and endpoint, made when they are seen a second time.
It holds its messages weakly, and goes as soon as one of them does. Messages are frozen but for the
inputs of their calls, so those are compared anew each time.
"""

import operator
from collections.abc import Sequence
from typing import Any
from weakref import WeakValueDictionary, ref

from msgspec import Struct
from msgspec.structs import replace

from mycomodel._util import json_text
from mycomodel.messages import AssistantMessage, Message
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.protocols.encoding.prefix import Settled, preamble_digest


class Checkpoint(Struct, frozen=True, weakref=True):
    """The plan of the messages before an assistant turn. It is never changed."""

    settled: Settled[Any]
    call_ids: frozenset[str]
    options: ResolvedOptions
    messages: list[ref[Message]]
    inputs: list[dict[str, Any]]
    input_copies: list[Any]
    """`==` tells NaN from `None`, and the bytes tell 1 from `True`, and the order of keys."""
    input_bytes: bytes

    def fits(self, history: Sequence[Message], options: ResolvedOptions) -> bool:
        count = len(self.messages)
        if count >= len(history) or type(history[count]) is not AssistantMessage:
            return False
        if not all(map(operator.is_, map(operator.call, self.messages), history)):
            return False
        if options is not self.options and not _plan_alike(options, self.options):
            return False
        try:
            is_equal = self.inputs == self.input_copies
            return is_equal and json_text.encode(self.inputs) == self.input_bytes
        except (TypeError, ValueError, RecursionError):
            return False  # Planning afresh reports what is wrong with the input.


# A bare reference notes that a history was seen once.
_remembered: dict[tuple[int, str], Checkpoint | ref[Message]] = {}
_by_last_message: WeakValueDictionary[tuple[int, str], Checkpoint] = WeakValueDictionary()


def recall(
    history: Sequence[Message], options: ResolvedOptions, limit: int
) -> tuple[Checkpoint | None, bool]:
    """A checkpoint of at most `limit` messages, if one fits; and whether to make the next."""
    key = id(history[0]), options.origin
    found = _remembered.get(key)
    if found is None:
        _remembered[key] = ref(history[0], _Forget(key))
        return None, False
    if isinstance(found, ref) or len(found.messages) > limit or not found.fits(history, options):
        return None, True
    return found, True


def remember(
    history: Sequence[Message],
    count: int,
    options: ResolvedOptions,
    settled: Settled[Any],
    call_ids: frozenset[str],
    earlier: Checkpoint | None,
) -> None:
    """Keep the plan of the first `count` messages. It must hold none of them."""
    key = id(history[0]), options.origin
    messages, inputs, copies = (
        (earlier.messages, earlier.inputs, earlier.input_copies) if earlier else ([], [], [])
    )
    added, forget = [history[index] for index in range(len(messages), count)], _Forget(key)
    if not earlier:
        _forget_overtaken(history, options.origin)
    new_inputs = [
        use.input for each in added if type(each) is AssistantMessage for use in each.tool_uses
    ]
    encoded = json_text.encode(new_inputs)
    input_bytes = encoded
    if earlier and inputs:
        input_bytes = (
            earlier.input_bytes[:-1] + b"," + encoded[1:] if new_inputs else earlier.input_bytes
        )
    _remembered[key] = _by_last_message[id(history[count - 1]), options.origin] = Checkpoint(
        settled,
        call_ids,
        options,
        messages + [ref(message, forget) for message in added],
        inputs + new_inputs,
        copies + json_text.decode(encoded),
        input_bytes,
    )


def _forget_overtaken(history: Sequence[Message], origin: str) -> None:
    """A window that slides over a kept transcript would leave a checkpoint at each start."""
    for message in history:
        if overtaken := _by_last_message.get((id(message), origin)):
            _remembered.pop((id(overtaken.messages[0]()), origin), None)


class _Forget:
    def __init__(self, key: tuple[int, str]) -> None:
        self._key = key
        self._remembered = _remembered  # Globals may be gone when the interpreter ends.

    def __call__(self, _: object) -> None:
        self._remembered.pop(self._key, None)


def _plan_alike(first: ResolvedOptions, second: ResolvedOptions) -> bool:
    return replace(first, headers=second.headers) == second and preamble_digest(
        first
    ) == preamble_digest(second)

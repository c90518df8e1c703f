"""The rule that retry and fallback share: try again only while nobody has seen a part."""

from collections.abc import AsyncIterator, Awaitable, Callable, MutableSequence, Sequence
from copy import copy
from itertools import count

from mycomodel.config import Options
from mycomodel.config.options import snapshot_options
from mycomodel.generation import Generation, GenerativeModel
from mycomodel.generation.feed import Demand
from mycomodel.generation.record import Batch
from mycomodel.messages import Message
from mycomodel.parts import GenerationFailure

NextAttempt = Callable[[GenerationFailure, int], Awaitable[Generation | None]]
"""Given a failure and the number of attempts so far: another attempt, or `None` to give up."""


def attempts(first: Generation, another: NextAttempt) -> Generation:
    """The first attempt that succeeds or that somebody has seen a part of; or else the last."""
    demand = Demand()
    return Generation.from_batches(_attempts(first, another, demand), demand)


async def _attempts(
    attempt: Generation, another: NextAttempt, demand: Demand
) -> AsyncIterator[Batch]:
    has_parts = False
    for made in count(1):
        is_replacing, failure = has_parts, None
        async with attempt:
            async for batch in attempt.batches(demand.is_whole):
                if batch and type(batch[-1]) is GenerationFailure:
                    failure, batch = batch[-1], batch[:-1]
                    if not batch:
                        continue
                if is_replacing:  # Only now, so that `partial` keeps what the last attempt got.
                    is_replacing = False
                    yield []
                has_parts = True
                yield batch
        if failure is None:
            return
        if (has_parts and not demand.is_whole) or not (later := await another(failure, made)):
            yield [failure]
            return
        attempt = later


def repeatable(
    history: Sequence[Message], options: Options
) -> Callable[[GenerativeModel], Generation]:
    """A call that can be made again, with the history and the options as they are now."""
    history = copy(history) if isinstance(history, MutableSequence) else history
    options = snapshot_options(options)
    return lambda model: model.generate(history, **options)

"""The rule that retry and fallback share: try again only while no part has been emitted."""

from collections.abc import AsyncIterator, Awaitable, Callable, MutableSequence, Sequence
from copy import copy

from mycomodel.config import GenerativeModelConfig, Options
from mycomodel.config.options import snapshot_options
from mycomodel.generation import Batch, Generation, GenerativeModel
from mycomodel.messages import Message
from mycomodel.parts import GenerationFailure

NextAttempt = Callable[[GenerationFailure, int], Awaitable[Generation | None]]
"""Given a failure and the number of attempts so far: another attempt, or `None` to give up."""


async def until_output(attempt: Generation | None, another: NextAttempt) -> AsyncIterator[Batch]:
    """The events of the first attempt that emits a part, or the failure of the last."""
    made = 0
    while attempt is not None:
        made += 1
        async with attempt as current:
            batches = current.batches()
            first = await anext(batches)
            if not isinstance(first[0], GenerationFailure):
                yield first
                async for batch in batches:
                    yield batch
                return
        attempt = await another(first[0], made)
    yield first


def repeatable(
    history: Sequence[Message], options: Options
) -> Callable[[GenerativeModel], Generation]:
    """A call that can be made again, with the history and the options as they are now."""
    history = copy(history) if isinstance(history, MutableSequence) else history
    options = snapshot_options(options)
    return lambda model: model.generate(history, **options)


def wrappable(model: GenerativeModel) -> GenerativeModel:
    """Refuse now what would fail only at a call, which for a fallback may be weeks later."""
    if getattr(model, "is_blocking", False):
        raise TypeError("blocking goes outermost, as in blocking(with_retry(model))")
    if not callable(getattr(model, "generate", None)):
        raise TypeError(f"expected a model, not {type(model).__name__}")
    return model


def config_of(model: GenerativeModel) -> GenerativeModelConfig | None:
    """The configuration behind a model, if it has just one."""
    config = getattr(model, "config", None)
    return config if isinstance(config, GenerativeModelConfig) else None

"""Falling back to other models."""

import logging
from collections.abc import Sequence
from typing import Unpack

from mycomodel.config import Options
from mycomodel.generation import Generation, GenerativeModel
from mycomodel.messages import Message
from mycomodel.parts import GenerationFailure
from mycomodel.wrappers.attempts import attempts, repeatable
from mycomodel.wrappers.wrapper import wrappable

log = logging.getLogger("mycomodel")


def with_fallback(model: GenerativeModel, *others: GenerativeModel) -> GenerativeModel:
    """Go on to the next model after any failure, while nobody has seen a part.

    If `output` is the first read, that is until the reply's end.
    Each model gets the same history and options, in its own protocol. If all fail, the failure
    is the last one's; the others are logged as warnings.
    """
    return _FallingBack([wrappable(each) for each in (model, *others)])


class _FallingBack:
    def __init__(self, models: Sequence[GenerativeModel]) -> None:
        self._models = models

    def generate(self, history: Sequence[Message], **options: Unpack[Options]) -> Generation:
        call = repeatable(history, options)

        async def another(failure: GenerationFailure, made: int) -> Generation | None:
            if made == len(self._models):
                return None
            log.warning("falling back after: %s", failure.cause)
            return call(self._models[made])

        return attempts(call(self._models[0]), another)

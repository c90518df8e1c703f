"""Retry with bounded, jittered backoff."""

import asyncio
import logging
import random
from collections.abc import Sequence
from typing import Unpack

from mycomodel.config import Options, RetryPolicy
from mycomodel.generation import Generation, GenerativeModel
from mycomodel.messages import Message
from mycomodel.parts import GenerationFailure
from mycomodel.wrappers.attempts import attempts, repeatable
from mycomodel.wrappers.wrapper import Wrapper, wrappable

log = logging.getLogger("mycomodel")


def with_retry(model: GenerativeModel, policy: RetryPolicy | None = None) -> GenerativeModel:
    """Retry a retryable failure, while nobody has seen a part.

    If `output` is the first read, that is until the reply's end.
    It never waits less than the server's `retry_after`; if that is over `max_backoff`, it gives
    up. Without a `policy` it uses the backend's `retry`, or else the default one.
    """
    return _Retrying(model, policy)


class _Retrying(Wrapper):
    def __init__(self, model: GenerativeModel, policy: RetryPolicy | None) -> None:
        self._model = wrappable(model)
        if policy is None:
            policy = (self.config and self.config.backend_config.retry) or RetryPolicy()
        if not isinstance(policy, RetryPolicy):
            raise TypeError(f"policy must be a RetryPolicy, not {type(policy).__name__}")
        self._policy = policy

    def generate(self, history: Sequence[Message], **options: Unpack[Options]) -> Generation:
        call, policy = repeatable(history, options), self._policy
        backoff = min(policy.initial_backoff, policy.max_backoff)

        async def another(failure: GenerationFailure, made: int) -> Generation | None:
            nonlocal backoff
            asked = failure.retry_after or 0.0
            if not failure.retryable or made >= policy.max_attempts or asked > policy.max_backoff:
                return None
            # Jitter spreads a crowd out, also one that was told the same `retry_after`.
            delay = max(backoff * random.uniform(0.5, 1), asked * random.uniform(1, 1.1))
            delay = min(delay, policy.max_backoff)
            backoff = min(backoff * policy.backoff_multiplier, policy.max_backoff)
            log.info("retrying in %.1f s after: %s", delay, failure.cause)
            await asyncio.sleep(delay)
            return call(self._model)

        return attempts(call(self._model), another)

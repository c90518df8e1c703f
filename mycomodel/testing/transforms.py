"""Fuzzing a function that rewrites histories."""

import copy
from collections.abc import Callable, Iterable
from random import Random
from typing import TYPE_CHECKING

from mycomodel.errors import HistoryError, RequestTooLargeError
from mycomodel.history import validate
from mycomodel.messages import Message

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

Transform = Callable[[list[Message]], Iterable[Message]]


def histories(
    *, max_turns: int = 6, media: bool = True, replay: bool = True
) -> "SearchStrategy[list[Message]]":
    """A Hypothesis strategy for valid histories. See `strategies.histories`."""
    from mycomodel.testing import strategies

    return strategies.histories(max_turns=max_turns, media=media, replay=replay)


def check_transform(
    function: Transform,
    *,
    strategy: "SearchStrategy[list[Message]] | None" = None,
    max_examples: int = 200,
    seed: int = 0,
) -> None:
    """Check that a compaction or redaction function turns valid histories into valid ones.

    The function may give up with `RequestTooLargeError`, as `history.trim` does. The histories
    come from `strategy`, by default `histories()`, and are the same for the same `seed`.

    Raises:
        AssertionError: With the smallest history found for which the function raised, or
            returned a history that cannot be sent.
    """
    if strategy is None:
        strategy = histories()  # first, for its word on a missing Hypothesis
    from hypothesis import HealthCheck, Phase, find, settings
    from hypothesis.errors import NoSuchExample

    search = settings(
        max_examples=max_examples,
        database=None,
        deadline=None,
        phases=(Phase.generate, Phase.shrink),
        suppress_health_check=list(HealthCheck),
    )
    try:
        smallest = find(
            strategy,
            lambda history: _fault(function, history) is not None,
            settings=search,
            random=Random(seed),
        )
    except NoSuchExample:
        return
    name = getattr(function, "__name__", repr(function))
    fault = _fault(function, smallest)
    cause = fault.__cause__ if fault else None
    raise AssertionError(f"{name} breaks this history:\n{_listing(smallest)}\n{fault}") from cause


def _fault(function: Transform, history: list[Message]) -> AssertionError | None:
    try:
        result = list(function(copy.deepcopy(history)))
    except RequestTooLargeError:
        return None
    except Exception as error:
        fault = AssertionError(f"It raised {error!r}")
        fault.__cause__ = error
        return fault
    try:
        validate(result)
    except HistoryError as error:
        return AssertionError(f"It returned:\n{_listing(result)}\nThere, {error}")
    return None


def _listing(history: list[Message]) -> str:
    return "\n".join(["[", *(f"    {message!r}," for message in history), "]"])

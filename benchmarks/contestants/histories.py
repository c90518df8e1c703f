"""The functions of `mycomodel.history`, each on an input that gives it work to do."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import mycomodel as myco
from mycomodel import history

from .. import traffic
from .with_mycomodel import messages


def bound_function(name: str, size: int, serial: int) -> Callable[[], Any]:
    """One function, bound to a history of `size` messages that it has not seen."""
    whole, function = _history(size, serial), getattr(history, name)
    match name:
        case "repair":
            return partial(function, [m for m in whole if not isinstance(m, myco.ToolResults)])
        case "trim" | "split":
            return partial(function, whole, history.estimate_tokens(_history(size // 2, serial)))
        case "loads":
            return partial(function, history.dumps(whole))
        case "from_builtins":
            return partial(function, history.to_builtins(whole))
    return partial(function, whole)


@cache
def check_function(name: str) -> None:
    """See that the function does the work that it is timed for."""
    whole, result = _history(400, 0), bound_function(name, 400, 0)()
    match name:
        case "repair" | "to_openai":
            assert len(result) == len(whole)
        case "trim":
            assert 190 < len(result) < 210
        case "split":
            assert 190 < len(result[1]) < 210 and result[0] + result[1] == whole
        case "dumps":
            assert history.loads(result) == whole
        case "to_builtins":
            assert history.from_builtins(result) == whole
        case "loads" | "from_builtins":
            assert result == whole


def _history(size: int, serial: int) -> list[myco.Message]:
    return messages(traffic.prompt("history", size, serial))

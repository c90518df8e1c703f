"""The functions of `mycomodel.history`, each on an input that gives it work to do."""

from collections.abc import Callable

import mycomodel as myco
from mycomodel import history

from .. import traffic
from .with_mycomodel import messages


def checked_function(name: str, size: int) -> Callable[[], object]:
    """One function bound to a history of `size` messages, once its result has been checked."""
    whole = messages(traffic.prompt("history", size))
    if name == "repair":
        unanswered = [message for message in whole if not isinstance(message, myco.ToolResults)]
        assert len(history.repair(unanswered)) == len(whole)
        return lambda: history.repair(unanswered)
    if name == "trim":
        half = history.estimate_tokens(whole) // 2
        assert 0.49 < len(history.trim(whole, half)) / size < 0.51
        return lambda: history.trim(whole, half)
    if name == "validate":
        return lambda: history.validate(whole)
    stored = history.dumps(whole)
    assert history.loads(stored) == whole
    return {"dumps": lambda: history.dumps(whole), "loads": lambda: history.loads(stored)}[name]

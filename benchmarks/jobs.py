"""A job is one figure to take. The driver sends it to a worker as a line of JSON."""

from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]

ANTHROPIC = "anthropic-messages"
RESPONSES = "openai-responses"
COMPLETIONS = "openai-completions"
PROTOCOLS = (ANTHROPIC, RESPONSES, COMPLETIONS)


class Job(NamedTuple):
    """Who does what, and what is measured."""

    shape: str = "deltas"  # the kind of exchange: see `traffic`
    size: int = 1  # in the shape's own unit
    measure: str = "calls"  # a key of `worker.MEASURES`, or "import"
    tls: bool = False
    via: str = "loop"  # the mycomodel interface or history function
    protocol: str = ANTHROPIC
    contestant: str = "mycomodel"
    cases: tuple[int, ...] = ()  # the recorded streams to replay, by position in the corpus

"""A job is one figure to take. The driver sends it to a worker as JSON."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]

ANTHROPIC = "anthropic-messages"
RESPONSES = "openai-responses"
COMPLETIONS = "openai-completions"
OLLAMA = "ollama-chat"
GEMINI = "gemini-generate-content"
CONVERSE = "bedrock-converse"
PROTOCOLS = (ANTHROPIC, RESPONSES, COMPLETIONS, OLLAMA, GEMINI, CONVERSE)

PEERS = ("lm15", "sdk", "pydantic-ai", "litellm")
CONTESTANTS = ("mycomodel", *PEERS)
# Both reach Ollama only through its Chat Completions route.
_UNSPOKEN = {"lm15": (OLLAMA, CONVERSE), "pydantic-ai": (OLLAMA,)}


class Job(NamedTuple):
    """Who does what, and what is measured."""

    shape: str = "deltas"  # the kind of exchange: see `traffic`
    size: int = 1  # in the shape's own unit
    measure: str = "calls"  # a key of `measures.MEASURES`, or "import"
    feature: str = ""  # what mycomodel does besides the plain loop, or a history function
    via: str = "async"  # mycomodel's interface: "async", "blocking" or "codec"
    protocol: str = ANTHROPIC
    contestant: str = "mycomodel"
    cases: Sequence[int] = ()  # the recorded streams to replay, by position in the corpus

    @property
    def is_possible(self) -> bool:
        """Whether the contestant speaks the protocol."""
        return self.protocol not in _UNSPOKEN.get(self.contestant, ())

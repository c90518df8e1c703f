"""Log probabilities, in the form that the OpenAI protocols and Ollama share."""

from typing import Any

from msgspec.structs import replace

from mycomodel._util.json_text import mend_surrogates
from mycomodel.response_info import TokenLogprob

_IMPOSSIBLE = -9999.0  # As OpenAI writes it, since JSON has no infinity.


def read_logprobs(entries: Any) -> list[TokenLogprob]:
    """The entries that have a `token` and a `logprob`. An odd one never costs the reply."""
    tokens = []
    for entry in entries if isinstance(entries, list) else ():
        match entry:
            case {"token": str(token), "logprob": int(logprob) | float(logprob)}:
                alternatives = tuple(read_logprobs(entry.get("top_logprobs")))
                tokens.append(
                    TokenLogprob(
                        mend_surrogates(token), max(_IMPOSSIBLE, float(logprob)), alternatives
                    )
                )
    return tokens


def at_most(tokens: list[TokenLogprob], alternatives: int) -> tuple[TokenLogprob, ...]:
    """llama.cpp gives alternatives even when none are asked for."""
    return tuple(replace(token, alternatives=token.alternatives[:alternatives]) for token in tokens)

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
        try:
            token, logprob = entry["token"], entry["logprob"]
            logprob = float(logprob) if logprob > _IMPOSSIBLE else _IMPOSSIBLE
            token = token if str.isascii(token) else mend_surrogates(token)
        except (KeyError, TypeError, OverflowError):
            continue
        top = entry.get("top_logprobs")
        tokens.append(TokenLogprob(token, logprob, tuple(read_logprobs(top)) if top else ()))
    return tokens


def at_most(tokens: list[TokenLogprob], alternatives: int) -> tuple[TokenLogprob, ...]:
    """llama.cpp gives alternatives even when none are asked for."""
    return tuple(
        replace(token, alternatives=token.alternatives[:alternatives])
        if len(token.alternatives) > alternatives
        else token
        for token in tokens
    )

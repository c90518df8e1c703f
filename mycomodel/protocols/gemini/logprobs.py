"""Gemini's log probabilities."""

from itertools import chain, repeat

import msgspec

from mycomodel._util.json_text import mend_surrogates
from mycomodel.response_info import TokenLogprob
from mycomodel_wire import gemini as wire


def read_logprobs(raw: object) -> list[TokenLogprob]:
    """Nothing if they are odd, since they never cost the reply."""
    try:
        result = msgspec.convert(raw, wire.Logprobs, strict=False)
    except (msgspec.ValidationError, UnicodeError):
        return []
    tops = chain(result.topCandidates or (), repeat(wire.TopTokens()))
    return [
        _token(chosen, tuple(map(_token, top.candidates or ())))
        for chosen, top in zip(result.chosenCandidates or (), tops, strict=False)
    ]


def _token(token: wire.Token, alternatives: tuple[TokenLogprob, ...] = ()) -> TokenLogprob:
    # Zeros are left out.
    return TokenLogprob(
        mend_surrogates(token.token or ""), token.logProbability or 0.0, alternatives
    )

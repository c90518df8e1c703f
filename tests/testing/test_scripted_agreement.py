"""`ScriptedModel` ends each script as a real model does on `FakeProvider`."""

import pytest

import mycomodel as myco
from mycomodel.testing import Cut, RawCall, Refusal, ScriptedModel, StreamError, Turn
from tests.support import ASK, WEATHER, outcome

Reason = myco.TurnEndReason
CALL = myco.ToolUse("weather", {"city": "Oslo"})
CASES = {
    "a raw cut": (Turn("a", stop="length"), {}),
    "a raw filter": (Turn("a", stop="content_filter"), {}),
    "an empty call that is cut": (Turn(RawCall("f", ""), stop=Reason.MAX_TOKENS), {}),
    "NaN": (Turn(RawCall("f", '{"a": NaN}')), {}),
    "a stop for tools with no call": (Turn("a", stop=Reason.TOOL_USE), {}),
    "a call and a plain stop": (Turn(CALL, stop=Reason.END_TURN), {}),
    "think tags": (Turn("<think>Hm.</think> Yes."), {}),
    "a refusal": (Turn("So", Refusal()), {}),
    "a cut": (Turn("So", Cut()), {}),
    "an error": (Turn("So", StreamError(429)), {}),
    "lost tokens": (Turn(usage=myco.TokenUsage(9, 40)), {}),
    "a forbidden call": (Turn(CALL), {"tools": [WEATHER], "tool_choice": "none"}),
    "a missing call": (Turn("a"), {"tools": [WEATHER], "tool_choice": "required"}),
    "a bad limit": (Turn("a"), {"max_output_tokens": -1}),
    "a choice of no tool": (Turn("a"), {"tools": [WEATHER], "tool_choice": "nope"}),
}
# What a protocol has no way to say.
UNSAYABLE = {
    "openai-responses": ["a stop for tools with no call"],
    "gemini-generate-content": ["a stop for tools with no call"],
    "ollama-chat": ["a stop for tools with no call", "a refusal", "an error"],
}
PAIRS = [
    (protocol, name)
    for protocol in myco.Protocol
    for name in CASES
    if name not in UNSAYABLE.get(protocol, ())
]


async def summary(model, options):
    result = outcome([event async for event in model.generate(ASK, **options)])
    if isinstance(result, myco.GenerateError):
        return type(result), result.retryable
    return result.content, result.tool_uses, result.turn_end_reason


@pytest.mark.parametrize(("protocol", "name"), PAIRS)
async def test_both_end_alike(provider, protocol, name):
    turn, options = CASES[name]
    provider.play([turn])
    real = await summary(provider.model(protocol), options)
    assert await summary(ScriptedModel([turn]), options) == real


def test_a_mistyped_option_is_a_type_error():
    with pytest.raises(TypeError, match="temperature"):
        ScriptedModel().generate(ASK, temperature="hot")

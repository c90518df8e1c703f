"""Claude is cached through OpenRouter only where the request marks it."""

import json

import mycomodel as myco
from mycomodel.testing import FakeProvider, Turn
from tests.support import ASK, COMPLETIONS, WEATHER, codec, sent

CLAUDE = "anthropic/claude-opus-5.5"
CALL = myco.ToolUse("weather", {})
TALK = [
    *(myco.UserMessage("One"), myco.AssistantMessage("1")),
    *(myco.UserMessage("Two"), myco.AssistantMessage("", [CALL])),
    myco.ToolResults([myco.ToolResult("Sunny")]),
]


def marks(api_id=CLAUDE, history=TALK, **options):
    model = codec(COMPLETIONS, api_id=api_id, dialect="openrouter", system_prompt="S")
    contents = [message["content"] for message in sent(model, history, **options)["messages"]]
    parts = [part for content in contents if isinstance(content, list) for part in content]
    return {part["text"]: part["cache_control"] for part in parts if "cache_control" in part}


def test_the_prompt_and_the_last_two_user_turns_are_marked():
    assert marks() == dict.fromkeys(["S", "Two", "Sunny"], {"type": "ephemeral"})  # noqa: RUF024


def test_an_empty_result_carries_no_mark():
    assert list(marks(history=[*TALK[:-1], myco.ToolResults([myco.ToolResult("")])])) == [
        "S",
        "Two",
    ]


def test_the_option_sets_the_lifetime_or_removes_the_marks():
    assert marks(cache="1h")["S"] == {"type": "ephemeral", "ttl": "1h"}
    assert marks(cache="off") == marks(extra_body={"cache_control": {"type": "ephemeral"}}) == {}
    assert marks("openai/gpt-6-sol") == {}


async def test_moving_marks_cost_no_signed_thinking():
    with FakeProvider() as provider:
        provider.play(lambda _: Turn(myco.Thinking("Hm."), CALL))
        model = provider.model(COMPLETIONS, CLAUDE, server="openrouter", thinking="effort")
        history = list(ASK)
        for cache in (None, "1h", "off", None, None):
            output = await model.generate(history, tools=[WEATHER], cache=cache).output()
            history += [output.message, myco.ToolResults([myco.ToolResult("Sunny")])]
    *earlier, last = provider.requests
    seals = [seal for request in earlier for seal in request.issued]
    assert len(seals) == 4
    assert all(seal in json.dumps(last.body) for seal in seals)

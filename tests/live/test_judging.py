"""What real servers get wrong without a sign is a failure, and what they get right is none."""

import pytest

import mycomodel as myco

from .endpoints import OLLAMA_CHAT, Endpoint, Server
from .prompts import CAPITALS, FRANCE, ONE_CALL, THINKING, WEATHER, dialogue, weather_calls

pytestmark = pytest.mark.live

TIME = myco.ToolSpec("get_time", "Get the time", WEATHER.input_schema)


async def outcome(generation):
    try:
        return await generation.output()
    except myco.GenerateError as error:
        return error


async def test_a_call_that_ollama_drops_is_a_failure(ollama_endpoint):
    with pytest.raises(myco.MalformedResponseError, match="never arrived"):
        await ollama_endpoint.model(tools=[TIME]).generate(ONE_CALL).output()


async def test_on_its_own_protocol_ollama_need_not_be_named(ollama_url):
    model = Endpoint(Server("ollama", ollama_url), OLLAMA_CHAT).model(named=False)
    with pytest.raises(myco.MalformedResponseError, match="never arrived"):
        await model.generate(ONE_CALL, tools=[TIME]).output()
    output = await model.generate(ONE_CALL, tools=[WEATHER], tool_choice="none").output()
    assert output.tool_uses == ()


async def test_llamacpp_calls_only_a_tool_that_is_offered(llamacpp_endpoint):
    output = await llamacpp_endpoint.model(tools=[TIME]).generate(ONE_CALL).output()
    assert [use.name for use in output.tool_uses] == ["get_time"]


@pytest.mark.parametrize("choice", ["auto", "required", "get_weather"])
async def test_a_choice_that_allows_the_call_gets_it(endpoint, choice):
    output = await endpoint.model(tools=[WEATHER]).generate(ONE_CALL, tool_choice=choice).output()
    assert output.tool_uses == weather_calls("Paris")


async def test_the_choice_none_gives_no_call(endpoint):
    output = await endpoint.model(tools=[WEATHER]).generate(ONE_CALL, tool_choice="none").output()
    assert (output.tool_uses, output.turn_end_reason) == ((), myco.TurnEndReason.END_TURN)


async def test_the_choice_none_gives_no_call_from_an_unknown_server_either(endpoint):
    model = endpoint.model(tools=[WEATHER], named=False)
    result = await outcome(model.generate(ONE_CALL, tool_choice="none"))
    if isinstance(result, myco.GenerateError):
        assert "against tool_choice" in str(result)
    else:
        assert result.tool_uses == ()


@pytest.mark.parametrize("named", [True, False])
async def test_a_named_tool_is_called_or_the_reply_fails(endpoint, named):
    model = endpoint.model(tools=[WEATHER, TIME], named=named)
    result = await outcome(model.generate(ONE_CALL, tool_choice="get_time"))
    if not isinstance(result, myco.MalformedResponseError):
        assert {use.name for use in result.tool_uses} == {"get_time"}


async def test_ollama_cannot_be_made_to_call_and_the_reply_fails(ollama_endpoint):
    with pytest.raises(myco.MalformedResponseError, match="called no tool"):
        await (
            ollama_endpoint.model(tools=[WEATHER])
            .generate(CAPITALS, tool_choice="required")
            .output()
        )


async def test_think_tags_in_the_text_are_thinking(endpoint):
    output = await endpoint.model().generate(THINKING).output()
    assert output.content == (myco.Thinking("I recall France."), myco.Text("Paris."))


def echo(text):
    return dialogue(*[f"Repeat: {text}", text] * 2, f"Repeat: {text}")


@pytest.mark.parametrize(
    ("history", "thinking", "answer"),
    [
        (FRANCE, False, "Paris"),
        (THINKING, True, "Paris"),
        (THINKING, False, "Paris"),
        (echo("你好🙂" * 4), False, "你好🙂" * 4),
        (echo("Größe, café, привет, नमस्ते"), False, "नमस्ते"),
        (echo('{"a": [1, 2, 3]}\n\n    <b>x</b>'), False, '{"a": '),
    ],
    ids=["prose", "thinking", "tags", "chinese", "scripts", "code"],
)
async def test_a_good_reply_is_not_taken_for_a_dropped_call(
    ollama_endpoint, history, thinking, answer
):
    model = ollama_endpoint.model(tools=[WEATHER], thinking=thinking)
    output = await model.generate(history, max_output_tokens=300).output()
    assert output.turn_end_reason is myco.TurnEndReason.END_TURN
    assert answer in output.text

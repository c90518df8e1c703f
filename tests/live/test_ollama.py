"""Ollama's window, and images for a model that has no vision."""

import pytest

import mycomodel as myco
from tests.protocols.ollama.support import PNG

from .endpoints import OLLAMA_CHAT, Endpoint, Server
from .prompts import CAPITALS, FRANCE, dialogue

pytestmark = pytest.mark.live

LONG = [*dialogue("The sky is blue and the grass is green. " * 230, "Yes."), *FRANCE]
"""Over 2,300 tokens; the server's window has 2,048."""


@pytest.fixture
def native(ollama_url):
    return Endpoint(Server("ollama", ollama_url), OLLAMA_CHAT)


async def test_an_overflow_fails_and_says_how_to_raise_the_window(ollama_endpoint):
    advice = "context_window_tokens|OLLAMA_CONTEXT_LENGTH"
    with pytest.raises(myco.RequestTooLargeError, match=advice):
        await ollama_endpoint.model().generate(LONG, max_output_tokens=3).output()


async def test_a_prompt_over_a_given_window_fails_before_any_output(ollama_endpoint):
    [failure] = [event async for event in ollama_endpoint.model(window=2048).generate(LONG)]
    assert isinstance(failure.cause, myco.RequestTooLargeError)
    assert failure.cause.status == (400 if ollama_endpoint.protocol is OLLAMA_CHAT else None)


async def test_a_prompt_that_fits_passes_also_from_the_servers_cache(ollama_endpoint):
    history = [*dialogue("The sky is blue and the grass is green. " * 30, "Yes."), *FRANCE]
    for _ in range(2):
        output = await ollama_endpoint.model().generate(history, max_output_tokens=3).output()
        assert output.usage.input_tokens > 300


async def test_a_larger_window_takes_the_same_prompt(native):
    output = await native.model(window=4096).generate(LONG, max_output_tokens=3).output()
    assert output.usage.input_tokens > 2300


async def test_the_preset_refuses_an_overflow_with_no_setting(ollama_url):
    with pytest.raises(myco.RequestTooLargeError, match=r"raise the.* window"):
        await myco.connect("ollama", "smol", base_url=ollama_url).generate(LONG).output()


async def test_a_reply_that_fills_the_window_is_cut_there(native):
    history = dialogue("Count: " + " ".join(map(str, range(1, 30))))
    output = await native.model(window=128).generate(history).output()
    assert output.turn_end_reason is myco.TurnEndReason.MAX_TOKENS
    assert output.usage.output_tokens < 50


async def test_a_tools_definitions_reach_the_model(native):
    async def prompt_tokens(description):
        city = {"type": "string", "description": description}
        schema = {"properties": {"city": {"$ref": "#/$defs/City"}}, "$defs": {"City": city}}
        tools = [myco.ToolSpec("get_weather", "Get the weather", {"type": "object", **schema})]
        output = await native.model(tools=tools).generate(FRANCE, max_output_tokens=1).output()
        return output.usage.input_tokens

    assert await prompt_tokens("A city" + " or town" * 5) == await prompt_tokens("A city") + 10


def test_a_new_image_fails_and_an_old_one_becomes_a_note(native, caplog):
    look = myco.UserMessage([myco.Text("Look."), myco.Image(PNG)])
    with pytest.raises(myco.GenerateError, match="takes no image"):
        myco.blocking(native.model()).generate([look]).output()

    history = [look, myco.AssistantMessage("I see."), *CAPITALS]
    assert myco.blocking(native.model()).generate(history).output().text == "Paris."
    assert "a note stands in for the image" in caplog.text

"""Structured output, token counts, `connect` and `blocking`."""

from dataclasses import dataclass
from typing import Literal

import pytest

import mycomodel as myco

from .endpoints import COMPLETIONS, MESSAGES, OLLAMA_CHAT, RESPONSES
from .prompts import CAPITALS, FRANCE, ONE_CALL, WEATHER, weather_calls

pytestmark = pytest.mark.live

# The other three accept a schema and ignore it.
FOLLOWS_SCHEMAS = {
    ("ollama", OLLAMA_CHAT),
    ("ollama", COMPLETIONS),
    ("ollama", RESPONSES),
    ("llamacpp", COMPLETIONS),
}


@dataclass
class Capital:
    city: Literal["Paris", "Rome"]


async def test_structured_output_parses_or_is_not_sent(endpoint):
    generation = endpoint.model().generate(CAPITALS, output_schema=Capital)
    if endpoint.route in FOLLOWS_SCHEMAS:
        assert (await generation.output()).parse(Capital) == Capital("Paris")
    else:
        with pytest.raises(myco.GenerateError, match="has no output_schema"):
            await generation.output()


async def test_a_schema_that_an_unknown_server_ignores_fails_in_parse(endpoint):
    output = await endpoint.model(named=False).generate(CAPITALS, output_schema=Capital).output()
    if endpoint.route in FOLLOWS_SCHEMAS:
        assert output.parse(Capital) == Capital("Paris")
    else:
        assert output.text == "Paris."
        with pytest.raises(myco.ParseError, match="not JSON"):
            output.parse(Capital)


async def test_structured_output_that_was_cut_says_so(endpoint):
    model = endpoint.model(named=False)
    output = await model.generate(FRANCE, output_schema=Capital, max_output_tokens=4).output()
    with pytest.raises(myco.ParseError, match="limit"):
        output.parse(Capital)


async def test_a_token_count_is_what_generating_takes_or_an_error(endpoint):
    config = endpoint.config(tools=[WEATHER])
    if endpoint.route == ("llamacpp", MESSAGES):
        output = await myco.new(config).generate(ONE_CALL).output()
        assert await myco.count_tokens(config, ONE_CALL) == output.usage.input_tokens
    elif endpoint.protocol in (COMPLETIONS, OLLAMA_CHAT):
        with pytest.raises(myco.MycoError, match="count"):
            await myco.count_tokens(config, ONE_CALL)
    else:
        with pytest.raises(myco.ExecutionError) as caught:
            await myco.count_tokens(config, ONE_CALL)
        assert caught.value.status == 404


def test_connect_and_blocking_stream_text(endpoint):
    server = endpoint.server
    model = myco.connect(server.name, "smol", base_url=server.base_url, protocol=endpoint.protocol)
    generation = myco.blocking(model).generate(CAPITALS, temperature=0)
    assert list(generation.text_deltas()) == ["Paris", "."]
    assert generation.output().usage.output_tokens == 3


def test_blocking_goes_on_after_a_break(endpoint):
    model = myco.blocking(endpoint.model())
    for text in model.generate(FRANCE).text_deltas():
        assert text == "The"
        break
    assert model.generate(ONE_CALL, tools=[WEATHER]).output().tool_uses == weather_calls("Paris")

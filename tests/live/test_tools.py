"""Tool calls, and conversations that move between protocols and servers."""

from dataclasses import dataclass
from itertools import cycle, islice

import pytest

import mycomodel as myco
from mycomodel.history import dumps, loads

from .endpoints import PROTOCOLS, Endpoint, Server
from .prompts import ONE_CALL, TWO_CALLS, WEATHER, ask_weather, results, weather_calls

pytestmark = pytest.mark.live


async def test_a_call_then_an_answer_from_its_result(endpoint):
    model = endpoint.model(tools=[WEATHER])
    call = await model.generate(ONE_CALL).output()
    assert call.tool_uses == weather_calls("Paris")
    assert call.turn_end_reason is myco.TurnEndReason.TOOL_USE

    answer = await model.generate([*ONE_CALL, call.message, results("rainy")]).output()
    assert (answer.text, answer.tool_uses) == ("It is rainy.", ())
    assert answer.turn_end_reason is myco.TurnEndReason.END_TURN


async def test_parallel_calls_then_an_answer_from_their_results(endpoint):
    model = endpoint.model(tools=[WEATHER])
    calls = await model.generate(TWO_CALLS).output()
    assert calls.tool_uses == weather_calls("Paris", "Berlin")
    assert calls.turn_end_reason is myco.TurnEndReason.TOOL_USE

    answer = await model.generate([*TWO_CALLS, calls.message, results("rainy", "rainy")]).output()
    assert (answer.text, answer.tool_uses) == ("It is rainy.", ())


async def test_half_a_call_is_an_error(llamacpp_endpoint):
    # Ollama is left out: it sends nothing of a call until the call is whole.
    model = llamacpp_endpoint.model(tools=[WEATHER])
    with pytest.raises(myco.MalformedResponseError, match="limit"):
        await model.generate(ONE_CALL, max_output_tokens=22).output()


async def test_a_tool_made_from_a_function(endpoint):
    def get_weather(city: str) -> str:
        """Get the weather"""
        return {"Paris": "rainy"}[city]

    model = endpoint.model(tools=[myco.ToolSpec.from_function(get_weather)])
    call = await model.generate(ONE_CALL).output()
    outcome = results(*(get_weather(**use.input) for use in call.tool_uses))
    answer = await model.generate([*ONE_CALL, call.message, outcome]).output()
    assert answer.text == "It is rainy."


@dataclass
class Weather:
    """Get the weather"""

    city: str


async def test_a_tool_made_from_a_type(endpoint):
    tool = myco.ToolSpec.from_type(Weather, name="get_weather")
    output = await endpoint.model(tools=[tool]).generate(ONE_CALL).output()
    assert [use.parse(Weather) for use in output.tool_uses] == [Weather("Paris")]


async def converse(endpoints):
    """Three rounds of a call and an answer. Each turn is stored, then sent to the next endpoint."""
    models = cycle(endpoint.model(tools=[WEATHER]) for endpoint in endpoints)
    history = ONE_CALL[:-1]
    for city, weather in [("Paris", "rainy"), ("Berlin", "cloudy"), ("London", "windy")]:
        history = loads(dumps([*history, ask_weather(city)]))
        call = await next(models).generate(history).output()
        assert call.tool_uses == weather_calls(city)

        history = loads(dumps([*history, call.message, results(weather)]))
        answer = await next(models).generate(history).output()
        assert answer.text == f"It is {weather}."
        history.append(answer.message)


async def test_one_conversation_moves_across_the_protocols(server):
    endpoints = [Endpoint(server, protocol) for protocol in PROTOCOLS[server.name]]
    # Two orders, so that each protocol makes a call, and reads another's result.
    await converse(endpoints)
    await converse([*endpoints[1:], endpoints[0]])


async def test_one_conversation_moves_across_the_servers_too(ollama_url, llamacpp_url):
    servers = cycle([Server("ollama", ollama_url), Server("llamacpp", llamacpp_url)])
    await converse(list(islice(map(Endpoint, servers, cycle(PROTOCOLS["llamacpp"])), 6)))

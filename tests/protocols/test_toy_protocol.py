"""A protocol that is registered from outside works everywhere, with no edit to shared code."""

import asyncio
import pickle
from pathlib import Path

import pytest

import mycomodel as myco
from mycomodel.protocols.registry import driver_for, register
from tests.protocols import toy
from tests.support import ASK
from tests.support.server import Server, error, response

HELLO = response(b'{"say": "Hel"}\0{"say": "lo", "stop": "stop"}\0', 200, "application/x-toy")
CUT = response(b'{"say": "Hel"}\0{"say', 200, "application/x-toy")


@pytest.fixture
async def server():
    async with Server() as server:
        yield server


def model_at(server):
    backend = myco.BackendConfig(base_url=server.url, auth_token="sesame")
    return myco.new(myco.GenerativeModelConfig(myco.ModelSpec("toy", "m", "toy"), backend))


async def test_it_works_through_new(server):
    server.answer(HELLO)
    history = [*ASK, myco.AssistantMessage("Yes?"), myco.UserMessage("Greet me.")]
    output = await model_at(server).generate(history, temperature=0.5).output()
    [request] = server.requests
    assert (output.text, output.turn_end_reason) == ("Hello", myco.TurnEndReason.END_TURN)
    assert request.json == {"lines": ["Hi", "> Yes?", "Greet me."], "heat": 0.5}
    assert (request.line.split()[1], request.headers["toy-key"]) == ("/v1/talk", "sesame")


async def test_it_works_through_the_wrappers_and_blocking(server):
    server.answer(error(401), error(503), CUT, HELLO)
    model = myco.with_limit(myco.with_tracing(model_at(server)), concurrency=1)
    model = myco.with_fallback(model, myco.with_retry(model, myco.RetryPolicy(3, 0)))
    blocking = myco.blocking(pickle.loads(pickle.dumps(model)))
    assert (await asyncio.to_thread(blocking.generate(ASK).output)).text == "Hello"
    assert len(server.requests) == 4


@pytest.mark.parametrize("option", [{"top_p": 0.5}, {"system_prompt": "Be brief."}, {"seed": 0}])
async def test_an_option_that_it_does_not_declare_fails(server, option):
    with pytest.raises(myco.GenerateError, match=f"toy has no {min(option)}"):
        await model_at(server).generate(ASK, **option).output()
    assert not server.requests


def test_a_built_in_protocol_cannot_be_replaced():
    with pytest.raises(ValueError, match="built-in"):
        register("openai-completions", driver_for(toy.TOY))


def test_the_manuals_recipe_is_this_protocol():
    manual = Path(__file__).parents[2] / "docs" / "architecture.md"
    recipe = Path(toy.__file__).read_text().partition('"""\n\n')[2]
    assert f"```python\n{recipe}```" in manual.read_text(encoding="utf-8")

"""`extract`."""

from dataclasses import dataclass

import pytest

import mycomodel as myco
from mycomodel.testing import FakeProvider, ScriptedModel, Turn
from tests.support import ASK


@dataclass
class Dose:
    mg: int


@pytest.mark.parametrize("protocol", myco.Protocol)
async def test_the_model_is_told_what_was_wrong(protocol):
    history = list(ASK)
    with FakeProvider(['{"mg": "ten"}', "", '{"mg": 10}']) as provider:
        assert await myco.extract(provider.model(protocol), history, Dose) == Dose(10)
    assert "$.mg" in provider.requests[1].last_text
    assert history == ASK


def test_it_blocks_for_a_blocking_model_and_answers_stray_calls():
    scripted = ScriptedModel([myco.ToolUse("weather", {}), "[1]"])
    assert myco.extract(myco.blocking(scripted), ASK, list[int], temperature=0) == [1]
    assert scripted.calls[1].options == {"temperature": 0, "output_schema": list[int]}


@pytest.mark.parametrize(
    ("step", "calls"), [("Ten.", 2), (Turn('{"mg": 1', stop=myco.TurnEndReason.MAX_TOKENS), 1)]
)
async def test_attempts_are_bounded(step, calls):
    scripted = ScriptedModel(lambda _: step)
    with pytest.raises(myco.ParseError):
        await myco.extract(scripted, ASK, Dose, attempts=2)
    assert len(scripted.calls) == calls

"""What the loggers show of a request."""

import logging

import pytest

import mycomodel as myco
from mycomodel.testing import FakeProvider, HttpError, Stall, Turn

ASK = [myco.UserMessage("the-prompt")]
TOKEN = "sk-" + "zq7Kx" * 8


def lines(caplog, name):
    return [record.getMessage() for record in caplog.records if record.name == name]


@pytest.mark.parametrize("protocol", myco.Protocol)
async def test_debug_has_one_line_for_each_request_and_no_content(protocol, caplog):
    caplog.set_level(logging.DEBUG)
    script = ["the-reply", HttpError(400, "the-prompt is bad"), Turn("the-reply", Stall())]
    with FakeProvider(script) as provider:
        model = provider.model(protocol, auth_token=TOKEN)
        await model.generate(ASK).output()
        with pytest.raises(myco.ExecutionError):
            await model.generate(ASK).output()
        async with model.generate(ASK) as left:
            await anext(left)
    good, bad, closed = lines(caplog, "mycomodel")
    assert "POST http://127.0.0.1:" in good
    assert "end_turn" in good and "tokens in" in good and "HTTP 200" in good
    assert "ExecutionError" in bad and "HTTP 400" in bad
    assert "closed" in closed
    assert not any(word in caplog.text for word in ("the-prompt", "the-reply", "zq7Kx"))


@pytest.mark.parametrize("protocol", myco.Protocol)
def test_the_wire_logger_has_both_bodies_and_no_secret(protocol, caplog):
    caplog.set_level(5, "mycomodel.wire")
    with FakeProvider([f"the-reply {TOKEN}"]) as provider:
        myco.blocking(provider.model(protocol, auth_token=lambda: TOKEN)).generate(ASK).output()
    request, response = lines(caplog, "mycomodel.wire")
    assert "the-prompt" in request and "the-reply" in response
    assert "zq7Kx" not in caplog.text

"""What shows through every wrapper."""

import pytest

import mycomodel as myco
from mycomodel.testing import Cut, FakeProvider, Turn


def test_the_configuration_and_the_capabilities_show_through():
    model = myco.connect("openai", "gpt-5.6", auth_token="x")
    wrapped = myco.blocking(
        myco.with_retry(myco.with_tracing(myco.with_limit(model, concurrency=1)))
    )
    assert (wrapped.config, wrapped.capabilities) == (model.config, model.capabilities)
    assert not hasattr(myco.blocking(myco.with_fallback(model, model)), "capabilities")


@pytest.mark.parametrize("protocol", myco.Protocol)
async def test_a_stream_that_is_cut_before_its_first_event_is_retried(protocol):
    async with FakeProvider([Turn(Cut()), "Whole."]) as fake:
        model = myco.with_retry(fake.model(protocol), myco.RetryPolicy(initial_backoff=0.001))
        assert (await model.generate([myco.UserMessage("Hi")]).output()).text == "Whole."

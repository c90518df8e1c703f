"""No prompt is cut short in silence, on any of Ollama's protocols."""

import pytest

import mycomodel as myco
from mycomodel import RequestTooLargeError, TokenUsage, UserMessage
from mycomodel.testing import FakeProvider, Turn
from tests.support import PROTOCOLS

from .support import OLLAMA

PROSE = "The sky is blue and the grass is green. " * 300
LONG = [UserMessage(PROSE), myco.AssistantMessage("Yes."), UserMessage("Why?")]
each_v1_protocol = pytest.mark.parametrize("protocol", PROTOCOLS[:3])


@pytest.fixture
def fake():
    with FakeProvider(server="ollama") as provider:
        yield provider


def reply(fake, protocol, history=LONG, provider="ollama", **settings):
    model = myco.connect(provider, "m", base_url=fake.url, protocol=protocol, **settings)
    return model.generate(history).output()


def having_read(tokens):
    return Turn("So.", usage=TokenUsage(tokens, 2))


async def test_its_own_protocol_leaves_the_count_to_the_server(fake):
    with pytest.raises(RequestTooLargeError, match="larger context_window_tokens") as caught:
        await reply(fake, OLLAMA, context_window_tokens=2048)
    assert caught.value.status == 400
    assert (await reply(fake, OLLAMA, context_window_tokens=4096)).text == "OK"


@each_v1_protocol
async def test_a_prompt_over_the_given_window_is_not_sent(fake, protocol):
    with pytest.raises(RequestTooLargeError, match="context_window_tokens is 2,048"):
        await reply(fake, protocol, context_window_tokens=2048)
    assert not fake.requests
    assert (await reply(fake, protocol, context_window_tokens=3100)).text == "OK"


@each_v1_protocol
@pytest.mark.parametrize(
    "text", [PROSE, "天空是蓝色的草是绿色的" * 400, '{"id":1,"ok":true},' * 400]
)
async def test_a_reply_to_a_fraction_of_the_prompt_is_a_failure(fake, protocol, text):
    fake.push(having_read(22))
    with pytest.raises(RequestTooLargeError, match="OLLAMA_CONTEXT_LENGTH"):
        await reply(fake, protocol, [UserMessage(text), *LONG[1:]])


async def test_text_of_few_tokens_raises_no_false_alarm(fake):
    fake.push(having_read(150))
    history = [
        UserMessage(("-" * 80 + " " * 80) * 50),
        myco.AssistantMessage(f"<think>{PROSE}</think>Yes."),  # Templates leave old thoughts out.
        UserMessage("Why?"),
    ]
    assert (await reply(fake, "openai-completions", history)).text == "So."


async def test_a_server_that_refuses_overflows_is_trusted(fake):
    fake.push(having_read(22))
    output = await reply(fake, "openai-completions", provider="vllm", context_window_tokens=2048)
    assert output.text == "So."

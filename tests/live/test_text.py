"""Text, limits and thinking, on both servers and all their protocols."""

import pytest

import mycomodel as myco
from mycomodel.history import dumps, loads, without_replay

from .endpoints import COMPLETIONS, RESPONSES, Endpoint
from .prompts import CAPITALS, FRANCE, THINKING, dialogue

pytestmark = pytest.mark.live


async def test_text_streams_in_pieces_and_ends_with_usage(endpoint):
    response = myco.MessageAccumulator()
    deltas = []
    async for event in endpoint.model().generate(CAPITALS):
        part = event.into_result()
        response.push(part)
        if isinstance(part, myco.TextDelta):
            deltas.append(part.delta)
    output = response.finish()

    assert deltas == ["Paris", "."]
    assert output.content == (myco.Text("Paris."),)
    assert output.turn_end_reason is myco.TurnEndReason.END_TURN
    # llama.cpp's Responses stream names the model only at its end, long after `MessageStart`.
    if endpoint.route != ("llamacpp", RESPONSES):
        assert output.model == "smol"
    assert (output.usage.input_tokens, output.usage.output_tokens) == (57, 3)


async def test_cached_tokens_stay_a_part_of_the_input(llamacpp_endpoint):
    model = llamacpp_endpoint.model()
    await model.generate(CAPITALS).output()
    usage = (await model.generate(CAPITALS).output()).usage
    assert 0 < usage.cached_input_tokens <= usage.input_tokens == 57


async def test_a_system_prompt_reaches_the_model(endpoint):
    generation = endpoint.model().generate(
        dialogue("What is my name?"),
        system_prompt="The user's name is Zelda.",
        max_output_tokens=20,
    )
    assert "Zelda" in (await generation.output()).text


async def test_unicode_survives_both_ways(endpoint):
    history = dialogue("Repeat: 你好🙂", "你好🙂", "Repeat: 你好🙂")
    assert (await endpoint.model().generate(history).output()).text == "你好🙂"


async def test_a_reply_cut_by_the_limit_says_so_and_can_be_continued(endpoint):
    model = endpoint.model()
    cut = await model.generate(FRANCE, max_output_tokens=5).output()
    assert cut.text == "The capital of France is"
    assert cut.turn_end_reason is myco.TurnEndReason.MAX_TOKENS
    assert cut.usage.output_tokens == 5

    more = await model.generate([*FRANCE, cut.message], max_output_tokens=5).output()
    assert more.text
    assert more.usage.input_tokens > cut.usage.input_tokens + 5


async def test_thinking_streams_apart_from_the_answer(endpoint):
    generation = endpoint.model(thinking=True).generate(THINKING)
    parts = [event.into_result() async for event in generation]
    output = await generation.output()

    assert output.content == (myco.Thinking("I recall France."), myco.Text("Paris."))
    thoughts = [part.delta for part in parts if isinstance(part, myco.ThinkingDelta)]
    assert "".join(thoughts) == "I recall France."


async def test_stored_thinking_goes_back_to_its_origin_and_nowhere_else(endpoint):
    model = endpoint.model(thinking=True)
    first = await model.generate(THINKING).output()
    question = myco.UserMessage("What is the capital of Germany?")
    history = loads(dumps([*THINKING, first.message, question]))
    assert (await model.generate(history).output()).text == "Berlin."

    # The server's own count of the prompt shows whether the thought reached the model.
    async def prompt_tokens(model, history):
        output = await model.generate(history, max_output_tokens=16).output()
        return output.usage.input_tokens

    plain = without_replay(history)
    assert await prompt_tokens(model, history) > await prompt_tokens(model, plain)
    protocol = RESPONSES if endpoint.protocol is COMPLETIONS else COMPLETIONS
    other = Endpoint(endpoint.server, protocol).model(thinking=True)
    assert await prompt_tokens(other, history) == await prompt_tokens(other, plain)


async def test_a_reply_cut_while_thinking_says_so_and_can_be_continued(endpoint):
    model = endpoint.model(thinking=True)
    cut = await model.generate(FRANCE, max_output_tokens=8).output()
    assert [type(block) for block in cut.content] == [myco.Thinking]
    assert cut.turn_end_reason is myco.TurnEndReason.MAX_TOKENS

    more = await model.generate([*FRANCE, cut.message], max_output_tokens=8).output()
    assert more.usage.input_tokens > cut.usage.input_tokens


async def test_a_model_goes_on_after_a_stream_is_dropped(endpoint):
    model = endpoint.model()
    async with model.generate(FRANCE) as generation:
        assert await anext(generation.text_deltas()) == "The"
    assert (await model.generate(CAPITALS).output()).text == "Paris."


async def test_an_overflow_asks_for_a_shorter_history(llamacpp_endpoint):
    with pytest.raises(myco.RequestTooLargeError) as caught:
        await llamacpp_endpoint.model().generate(dialogue("word " * 3000)).output()
    assert caught.value.recovery() is myco.Recovery.OMIT_LAST_MESSAGE

"""Options that a server could ignore: each one works, or the call fails."""

import pytest

import mycomodel as myco

from .endpoints import COMPLETIONS, OLLAMA_CHAT
from .prompts import CAPITALS, TWO_CALLS, WEATHER, dialogue

pytestmark = pytest.mark.live


@pytest.mark.parametrize("alternatives", [0, 2])
async def test_logprobs(endpoint, alternatives):
    generation = endpoint.model().generate(CAPITALS, logprobs=alternatives)
    if endpoint.protocol not in (COMPLETIONS, OLLAMA_CHAT):
        with pytest.raises(myco.GenerateError, match="has no logprobs"):
            await generation.output()
        return
    tokens = (await generation.output()).logprobs
    assert [token.token for token in tokens] == ["Paris", "."]
    assert all(token.logprob <= 0 and len(token.alternatives) == alternatives for token in tokens)


async def test_a_seed_repeats_a_sample(endpoint):
    async def story(seed):
        options = {"seed": seed, "temperature": 1.5, "max_output_tokens": 6}
        return (await endpoint.model().generate(dialogue("Tell a story"), **options).output()).text

    if endpoint.protocol not in (COMPLETIONS, OLLAMA_CHAT):
        with pytest.raises(myco.GenerateError, match="has no seed"):
            await story(1)
        return
    other = await story(2)  # This also fills the prompt cache, which changes the rounding.
    assert await story(1) == await story(1) != other


async def test_parallel_calls_never_pass_where_they_were_forbidden(endpoint):
    generation = endpoint.model(tools=[WEATHER]).generate(TWO_CALLS, parallel_tool_calls=False)
    with pytest.raises(myco.GenerateError, match="parallel_tool_calls"):
        await generation.output()

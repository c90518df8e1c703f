"""What each preset sends passes FakeProvider under that server's rules."""

import pytest

import mycomodel as myco
from mycomodel.testing import FakeProvider, Turn
from mycomodel.testing.fake.servers import SERVERS
from tests.support.raw_http import PNG

MODELS = {
    "anthropic": [
        *("claude-haiku-4-5", "claude-sonnet-4-5-20250929", "claude-opus-4-5", "claude-opus-4-6"),
        *("claude-opus-4-7", "claude-opus-5", "claude-sonnet-5", "claude-haiku-5-5"),
        *("claude-sonnet-5-5", "claude-opus-5-5", "claude-fable-5", "claude-mythos-5-1"),
        "claude-opus-5-6",
    ],
    "openai": ["gpt-4o", "o3", "gpt-5-mini", "gpt-5.4", "gpt-5.6", "gpt-6-sol", "gpt-6.2-astra"],
    "azure": ["gpt-4o", "gpt-5.6"],
    "gemini": ["gemini-2.5-flash", "gemini-3-pro", "gemini-3.8-flash"],
    "openrouter": [
        *("anthropic/claude-opus-5.5", "google/gemini-3-pro", "openai/gpt-5.6"),
        *("moonshotai/kimi-k2.5", "mistralai/mistral-large"),
    ],
    "deepseek": ["deepseek-v4-pro", "deepseek-flash"],
    "groq": ["openai/gpt-oss-120b", "qwen/qwen3-32b"],
    "mistral": ["mistral-small-latest", "mistral-large-4", "ministral-8b-latest"],
    "xai": ["grok-4.5", "grok-4.20"],
    "together": ["openai/gpt-oss-20b", "moonshotai/Kimi-K2-Instruct"],
    "cerebras": ["gpt-oss-120b"],
    "kimi": ["kimi-k2.6", "kimi-k2.7-code", "kimi-k3"],
    "zai": ["glm-5", "glm-5.3"],
    "ollama": ["qwen3", "gemma3", "mistral-small"],
    "llamacpp": ["qwen3", "gemma-3-4b"],
    "vllm": ["Qwen/Qwen3-8B", "mistralai/Devstral-Small"],
    "lmstudio": ["qwen3"],
}
CHAT = {"protocol": "openai-completions"}
CASES = [
    *((name, api_id, {}) for name, api_ids in MODELS.items() for api_id in api_ids),
    ("anthropic", "claude-opus-5-5", {"dialect": "anthropic"}),
    *((name, api_id, CHAT) for name in ("gemini", "ollama") for api_id in MODELS[name]),
    ("openai", "o3", CHAT),
    ("azure", "gpt-5-mini", CHAT),
    ("azure", "Mistral-Large-3", CHAT),
    ("azure", "claude-opus-4-7", {"protocol": "anthropic-messages"}),
    ("deepseek", "deepseek-v4", {"protocol": "anthropic-messages"}),
    ("deepseek", "deepseek-v4", {"protocol": "openai-responses"}),
    ("xai", "grok-4.5", {"protocol": "openai-responses"}),
]

TOOL = myco.ToolSpec("look", "Look at a thing.", {"type": "object", "properties": {}})
CALLS = (myco.ToolUse("look", {"at": "sky"}), myco.ToolUse("look", {}))
RESULTS = myco.ToolResults(
    [myco.ToolResult([myco.Text("Blue"), myco.Image(PNG)]), myco.ToolResult([], is_error=True)]
)
FROM_ELSEWHERE = [
    myco.UserMessage([myco.Text("What is this?"), myco.Image(PNG)]),
    myco.AssistantMessage("Let me look.", CALLS),
    RESULTS,
    myco.UserMessage("And now?"),
]


@pytest.fixture(scope="module")
def provider():
    with FakeProvider(auth_token="sesame") as running:
        yield running


def connect(provider, name, api_id, **settings):
    provider.requests.clear()
    url = provider.url_for(name)
    return myco.connect(name, api_id, auth_token="sesame", base_url=url, **settings)


def test_every_provider_is_covered():
    with pytest.raises(myco.ModelCreationError) as caught:
        myco.connect("?", "?")
    named = str(caught.value).partition("The providers are: ")[2].partition(".")[0].split(", ")
    assert set(named) == SERVERS.keys() - {"generic"}
    assert MODELS.keys() == set(named) - {"vertex", "bedrock"}  # Their protocols test these.


@pytest.mark.parametrize(("name", "api_id", "settings"), CASES, ids=str)
async def test_a_tool_loop_with_images_at_each_effort(provider, name, api_id, settings):
    for effort in (None, *myco.Effort):
        provider.play([Turn(myco.Thinking("Hm."), "Again.", *CALLS), "Done."])
        prompt = {"system_prompt": "Be brief.", "tools": [TOOL]}
        model = connect(provider, name, api_id, effort=effort, **prompt, **settings)
        first = await model.generate(FROM_ELSEWHERE).output()
        second = await model.generate([*FROM_ELSEWHERE, first.message, RESULTS]).output()
        assert (first.tool_uses, second.text) == (CALLS, "Done.")
        assert second.usage is not None
        asked, answered = provider.requests[-2:]  # Ollama is first asked about images.
        assert all(seal in str(answered.body) for seal in asked.issued)


@pytest.mark.parametrize(("name", "api_id", "settings"), CASES, ids=str)
async def test_a_limit_and_a_schema_at_each_effort(provider, name, api_id, settings):
    schema = {"type": "object", "properties": {"stars": {"type": "integer", "maximum": 5}}}
    provider.play(lambda _: "{}")
    model = connect(provider, name, api_id, max_output_tokens=2000, **settings)
    for effort in (None, *myco.Effort):
        await model.generate(FROM_ELSEWHERE, effort=effort, output_schema=schema).output()
        body = provider.requests[-1].body
        body = body.get("generationConfig") or body.get("options") or body
        # Servers that do not know a name for the limit may ignore it without a word.
        names = ["max_tokens", "max_output_tokens", "maxOutputTokens", "num_predict"]
        names += ["max_completion_tokens"] if SERVERS[name].openai else []
        assert [body[each] for each in names if each in body] == [2000]


async def test_openrouter_gets_the_effort_in_its_own_field(provider):
    provider.play(["OK"])
    model = connect(provider, "openrouter", "openai/gpt-5.6", effort=myco.Effort.HIGH)
    await model.generate(FROM_ELSEWHERE).output()
    (request,) = provider.requests
    assert request.body["reasoning"] == {"effort": "high"}
    assert "reasoning_effort" not in request.body

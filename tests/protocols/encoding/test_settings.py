"""Thinking, options, dialects and endpoints."""

import pytest

import mycomodel as myco
from tests.support import (
    ANTHROPIC,
    ASK,
    COMPLETIONS,
    PROTOCOLS,
    RESPONSES,
    WEATHER,
    codec,
    config,
    sent,
)

OPENAI = "https://api.openai.com/v1"
ADAPTIVE = {"type": "adaptive", "display": "summarized"}


@pytest.mark.parametrize(
    ("api_id", "mode", "effort", "thinking", "level"),
    [
        ("claude-opus-4-7", "adaptive", None, ADAPTIVE, None),
        ("claude-opus-4-7", "adaptive", "minimal", ADAPTIVE, "low"),
        ("claude-opus-4-6", "adaptive", "xhigh", ADAPTIVE, "max"),
        ("claude-opus-4-7", "adaptive", "off", None, None),
        ("claude-opus-4-7", "none", "high", None, None),
        ("claude-opus-5-20261001", "none", "max", {"type": "disabled"}, None),
        ("claude-sonnet-5-5", "none", None, {"type": "between_tools"}, None),
        ("claude-opus-5-5", "none", None, None, None),
        ("claude-opus-5-5", "adaptive", "off", None, "low"),
        ("claude-haiku-4-5", "budget", "low", {"type": "enabled", "budget_tokens": 2048}, None),
    ],
)
def test_anthropic_thinking(api_id, mode, effort, thinking, level):
    body = sent(codec(ANTHROPIC, api_id=api_id, thinking=mode, effort=effort), ASK)
    assert (body.get("thinking"), body.get("output_config", {}).get("effort")) == (thinking, level)


def test_a_servers_efforts_are_kept_within_the_protocols():
    model = codec(ANTHROPIC, dialect="gemini", thinking="adaptive", effort="minimal")
    assert sent(model, ASK)["output_config"] == {"effort": "low"}


def test_a_budget_stays_below_the_limit():
    model = codec(ANTHROPIC, thinking="budget", effort="max")
    assert sent(model, ASK, max_output_tokens=4000)["thinking"]["budget_tokens"] == 3000
    with pytest.raises(myco.GenerateError, match="at least 1024"):
        sent(model, ASK, max_output_tokens=1024)


@pytest.mark.parametrize(
    ("dialect", "api_id", "effort", "expected"),
    [
        (None, "m", None, {}),
        (None, "m", "off", {"reasoning_effort": "none"}),
        (None, "m", "max", {"reasoning_effort": "xhigh"}),
        ("openai", "gpt-5.6", "minimal", {"reasoning_effort": "low"}),
        ("openai", "o3", "off", {"reasoning_effort": "low"}),
        ("openai", "gpt-5.2-codex", "off", {"reasoning_effort": "low"}),
        ("openai", "gpt-4o", "off", {}),
        ("groq", "qwen/qwen3-32b", "off", {"reasoning_effort": "none"}),
        ("openrouter", "m", "high", {"reasoning": {"effort": "high"}}),
        ("deepseek", "m", "medium", {"reasoning_effort": "high"}),
        ("kimi", "m", "off", {"thinking": {"type": "disabled"}}),
        ("mistral", "m", "minimal", {"reasoning_effort": "high"}),
        ("groq", "openai/gpt-oss-20b", "max", {"reasoning_effort": "high"}),
    ],
)
def test_chat_effort(dialect, api_id, effort, expected):
    model = codec(COMPLETIONS, api_id=api_id, dialect=dialect, thinking="effort", effort=effort)
    fields = ("reasoning_effort", "reasoning", "thinking")
    assert {name: value for name, value in sent(model, ASK).items() if name in fields} == expected


def test_responses_effort():
    model = codec(RESPONSES, thinking="effort")
    assert "reasoning" not in sent(model, ASK)
    assert sent(model, ASK, effort="max")["reasoning"] == {"effort": "max", "summary": "auto"}
    assert sent(model, ASK, effort="off")["reasoning"] == {"effort": "none"}
    assert "reasoning" not in sent(codec(RESPONSES, effort="high"), ASK)


def test_recent_gpt_models_do_not_reason_with_tools_on_chat():
    model = codec(
        COMPLETIONS, base_url=OPENAI, api_id="gpt-6-sol", thinking="effort", tools=[WEATHER]
    )
    assert sent(model, ASK)["reasoning_effort"] == "none"
    with pytest.raises(myco.GenerateError, match="openai-responses"):
        sent(model, ASK, effort="high")


@pytest.mark.parametrize(
    ("base_url", "api_id", "fields"),
    [
        (OPENAI, "m", {"max_completion_tokens", "stream_options"}),
        ("https://r.openai.azure.com/openai/v1", "m", {"max_completion_tokens", "stream_options"}),
        ("https://r.openai.azure.com/openai/v1", "Mistral-Large-3", {"max_tokens"}),
        ("https://api.mistral.ai/v1", "m", {"max_tokens"}),
        ("https://api.openai.com.example.com/v1", "m", {"max_tokens", "stream_options"}),
    ],
)
def test_the_dialect_comes_from_the_host_and_the_model(base_url, api_id, fields):
    body = sent(codec(COMPLETIONS, base_url=base_url, api_id=api_id), ASK, max_output_tokens=50)
    assert body.keys() - {"model", "stream", "messages"} == fields


def test_a_dialect_can_be_given_outright():
    model = codec(COMPLETIONS, dialect=myco.Dialect(asks_for_usage=False))
    assert "stream_options" not in sent(model, ASK)


@pytest.mark.parametrize(
    ("options", "version"),
    [
        ({}, "2026-10-21"),
        ({"top_p": 1}, "2023-06-01"),
        ({"extra_body": {"top_k": 5}}, "2023-06-01"),
    ],
)
def test_anthropic_version(options, version):
    request = codec(ANTHROPIC, base_url="https://api.anthropic.com").request(ASK, **options)
    assert request.headers()["anthropic-version"] == version


@pytest.mark.parametrize(
    ("protocol", "settings", "expected"),
    [
        (ANTHROPIC, {"auth_token": "sk-ant-oat1"}, {"authorization": "Bearer sk-ant-oat1"}),
        (RESPONSES, {"auth_token": "k", "dialect": "azure"}, {"api-key": "k"}),
        (RESPONSES, {"auth_token": "eyJ0", "dialect": "azure"}, {"authorization": "Bearer eyJ0"}),
        (
            RESPONSES,
            {"auth_token": "k", "headers": {"Authorization": "own"}},
            {"authorization": "own"},
        ),
        (RESPONSES, {"base_url": "http://u:p@h"}, {"authorization": "Basic dTpw"}),
    ],
)
def test_authentication(protocol, settings, expected):
    headers = codec(protocol, **settings).request(ASK).headers()
    assert {
        k: v for k, v in headers.items() if k.endswith(("api-key", "authorization"))
    } == expected


@pytest.mark.parametrize(
    ("base_url", "url"),
    [
        ("http://h", "http://h/v1/messages"),
        ("http://h/v1/", "http://h/v1/messages"),
        (" http://[::1]:8/a b/?k=x%2Fy&z=é\n", "http://[::1]:8/a%20b/v1/messages?k=x%2Fy&z=%C3%A9"),
    ],
)
def test_urls(base_url, url):
    assert codec(ANTHROPIC, base_url=base_url).request(ASK).url == url


@pytest.mark.parametrize(
    ("protocol", "required", "named"),
    [
        (ANTHROPIC, {"type": "any"}, {"type": "tool", "name": "weather"}),
        (RESPONSES, "required", {"type": "function", "name": "weather"}),
        (COMPLETIONS, "required", {"type": "function", "function": {"name": "weather"}}),
    ],
)
def test_tool_choice(protocol, required, named):
    model = codec(protocol, tools=[WEATHER])
    assert sent(model, ASK, tool_choice="required")["tool_choice"] == required
    assert sent(model, ASK, tool_choice="weather")["tool_choice"] == named
    assert sent(model, ASK, tool_choice=WEATHER)["tool_choice"] == named
    assert (
        sent(model, ASK, tool_choice="auto", tools=[]).keys().isdisjoint({"tools", "tool_choice"})
    )


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_options_override_and_do_not_stick(protocol):
    model = codec(protocol, system_prompt="Old.", extra_body={"metadata": {"a": 1}})
    before = sent(model, ASK)
    search = myco.ProviderTool({"type": "web_search"})
    extra = {"metadata": {"b": 2}}
    body = sent(model, ASK, temperature=0, system_prompt="", tools=[search], extra_body=extra)
    assert (body["temperature"], body["metadata"]) == (0, {"a": 1, "b": 2})
    assert body["tools"] == [search.definition]
    assert "Old." not in str(body)
    assert sent(model, ASK, temperature=None, tools=None) == before


@pytest.mark.parametrize(
    ("protocol", "settings", "options", "words"),
    [
        (RESPONSES, {}, {"stop_sequences": ["."]}, "has no stop_sequences"),
        (RESPONSES, {"base_url": OPENAI}, {"max_output_tokens": 5}, "at least 16"),
        (COMPLETIONS, {}, {"extra_body": {"messages": []}}, "may not replace messages"),
        (COMPLETIONS, {}, {"temperature": float("nan")}, "finite"),
        (COMPLETIONS, {}, {"max_output_tokens": 0}, "above 0"),
        (COMPLETIONS, {}, {"tool_choice": "wether"}, "not one of the tools"),
        (
            COMPLETIONS,
            {"dialect": "kimi", "api_id": "kimi-k2.6", "thinking": "effort"},
            {"tool_choice": "required"},
            "force",
        ),
        (ANTHROPIC, {"thinking": "budget"}, {"tool_choice": "required"}, "force"),
        (ANTHROPIC, {}, {"tools": [WEATHER, WEATHER]}, "two tools"),
        (ANTHROPIC, {}, {"tools": [myco.ToolSpec("f", "", {"type": "string"})]}, "type 'object'"),
    ],
)
async def test_what_cannot_be_carried_is_a_failure(protocol, settings, options, words):
    model = myco.new(config(protocol, tools=[WEATHER], **settings))
    [failure] = [event async for event in model.generate(ASK, **options)]
    assert words in str(failure.cause)
    assert not failure.retryable


@pytest.mark.parametrize("options", [{"max_tokens": 5}, {"temperature": "0"}, {"tools": [len]}])
def test_a_mistyped_option_is_a_type_error(options):
    with pytest.raises(TypeError):
        myco.new(config(COMPLETIONS)).generate(ASK, **options)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"base_url": "localhost:11434"}, "base_url must be a URL"),
        ({"base_url": "http://h:port"}, "base_url must be a URL"),
        ({"thinking": "budget"}, "use NONE or EFFORT"),
        ({"api_id": ""}, "api_id is empty"),
        ({"dialect": "mistrall"}, "one of"),
        ({"idle_timeout": 0}, "above 0"),
        ({"tools": [myco.ToolSpec("", "", {})]}, "has no name"),
        ({"extra_body": {"a": float("inf")}}, "Infinity"),
    ],
)
def test_a_bad_configuration_is_refused_at_once(settings, words):
    with pytest.raises(myco.ModelCreationError, match=words):
        myco.new(config(COMPLETIONS, **settings))


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(
    ("backend", "serves"),
    [
        (myco.BackendConfig, []),
        (myco.AnthropicBackendConfig, [ANTHROPIC]),
        (myco.OpenAIBackendConfig, [RESPONSES, COMPLETIONS]),
        (myco.OpenAIResponsesBackendConfig, [RESPONSES]),
        (myco.OpenAICompletionsBackendConfig, [COMPLETIONS]),
    ],
)
def test_the_backend_must_serve_the_protocol(protocol, backend, serves):
    given = myco.GenerativeModelConfig(
        myco.ModelSpec("k", "m", protocol), backend(base_url="http://h")
    )
    if protocol in serves:
        assert myco.new(given).config == given
    else:
        with pytest.raises(myco.ModelCreationError, match="does not serve"):
            myco.new(given)


async def test_chat_cannot_count_tokens():
    with pytest.raises(myco.GenerateError, match="no endpoint that counts"):
        await myco.count_tokens(config(COMPLETIONS), ASK)

import pytest

import mycomodel as myco
from tests.auth.support import TOKEN, everything_about
from tests.support import ASK, COMPLETIONS, sent


def body_of(model, **options):
    return sent(myco.Codec(model.config), ASK, **options)


@pytest.mark.parametrize(
    ("api_id", "mode"),
    [
        ("claude-3-7-sonnet-latest", "budget"),
        ("claude-sonnet-4-20250514", "budget"),
        ("claude-opus-4-1", "budget"),
        ("claude-4.5-haiku", "budget"),
        ("claude-haiku-4-5-20251001", "budget"),
        ("claude-opus-4-6", "adaptive"),
        ("claude-fable-5-2", "adaptive"),
        ("a-later-model", "adaptive"),
    ],
)
def test_an_effort_picks_the_thinking_mode(api_id, mode):
    model = myco.connect("anthropic", api_id, auth_token="k", effort=myco.Effort.HIGH)
    assert model.config.model.thinking == mode


@pytest.mark.parametrize(
    ("provider", "api_id", "field"),
    [("anthropic", "claude-opus-4-6", "thinking"), ("openai", "gpt-5", "reasoning")],
)
def test_with_no_effort_none_is_sent_until_a_call_gives_one(provider, api_id, field):
    model = myco.connect(provider, api_id, auth_token="k")
    assert field not in body_of(model)
    assert field in body_of(model, effort=myco.Effort.LOW)


def test_any_setting_overrides_the_preset():
    model = myco.connect(
        "deepseek",
        "m",
        auth_token="k",
        protocol="anthropic-messages",
        key="mine",
        system_prompt="S",
    )
    assert model.config.model.key == "mine"
    assert (
        myco.Codec(model.config).request(ASK).url
        == "https://api.deepseek.com/anthropic/v1/messages"
    )
    assert body_of(model)["system"][0]["text"] == "S"


GOOGLE = "https://generativelanguage.googleapis.com/v1beta"
STREAM = "/models/m:streamGenerateContent?alt=sse"


@pytest.mark.parametrize(
    ("provider", "settings", "url"),
    [
        ("ollama", {}, "http://localhost:11434/api/chat"),
        ("ollama", {"base_url": "http://box:1/v1"}, "http://box:1/api/chat"),
        ("ollama", {"protocol": COMPLETIONS}, "http://localhost:11434/v1/chat/completions"),
        ("gemini", {}, GOOGLE + STREAM),
        ("gemini", {"base_url": GOOGLE + "/openai/"}, GOOGLE + STREAM),
        ("gemini", {"protocol": "openai-completions"}, GOOGLE + "/openai/chat/completions"),
    ],
)
def test_ollama_and_gemini_speak_their_own_protocols(provider, settings, url):
    model = myco.connect(provider, "m", auth_token="k", **settings)
    assert myco.Codec(model.config).request(ASK).url == url


@pytest.mark.parametrize("provider", ["ollama", "generic"])
def test_only_the_callers_window_is_sent_to_ollama(provider):
    def options(**settings):
        place = {"protocol": "ollama-chat", "base_url": "http://box:1"}
        return body_of(myco.connect(provider, "gpt-4o", **place, **settings)).get("options", {})

    assert "num_ctx" not in options()
    assert options(context_window_tokens=8192)["num_ctx"] == 8192


def test_a_preset_keeps_its_dialect_behind_a_gateway():
    assert "stream_options" not in body_of(
        myco.connect("mistral", "m", auth_token="k", base_url="http://gateway/v1")
    )


@pytest.mark.parametrize(
    ("provider", "settings", "error", "words"),
    [
        ("antropic", {}, myco.ModelCreationError, "did you mean 'anthropic'"),
        ("openai", {}, myco.ModelCreationError, "needs an auth_token"),
        ("openai", {"auth_token": None}, myco.ModelCreationError, "needs an auth_token"),
        ("azure", {"auth_token": "k"}, myco.ModelCreationError, "needs a base_url"),
        ("openai", {"api_key": "k"}, TypeError, "did you mean 'auth_token'"),
    ],
)
def test_a_slip_gets_a_helpful_error(provider, settings, error, words, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unread")
    with pytest.raises(error, match=words):
        myco.connect(provider, "m", **settings)


@pytest.mark.parametrize(
    ("provider", "slip"),
    [
        ("vllm", {"base_url": "ftp://x"}),
        ("vllm", {"temprature": 0}),
        ("vllm", {"effort": "hard"}),
        ("vllm", {"headers": {"a b": TOKEN}}),
        ("bedrock", {"base_url": f"ftp://me:{TOKEN}@x"}),
    ],
    ids=["url", "setting", "effort", "header", "cloud"],
)
def test_no_frame_of_a_failed_connect_holds_the_token(provider, slip):
    with pytest.raises((myco.ModelCreationError, TypeError, ValueError)) as caught:
        myco.connect(provider, "m", auth_token=TOKEN, **slip)
    assert TOKEN[:5] not in everything_about(caught.value)


def test_any_other_server_needs_only_its_url():
    assert "stream_options" in body_of(myco.connect("generic", "m", base_url="http://h/v1"))
    known_host = myco.connect("generic", "m", base_url="https://api.mistral.ai/v1")
    assert "stream_options" not in body_of(known_host)
    with pytest.raises(myco.ModelCreationError, match="needs a base_url"):
        myco.connect("generic", "m")

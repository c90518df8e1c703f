"""What single models take, and what a model that is not listed inherits."""

import pytest

import mycomodel as myco
from mycomodel.providers.capabilities import capabilities_of
from mycomodel.providers.names import parse_name
from tests.support import ANTHROPIC, ASK, COMPLETIONS, PROTOCOLS, RESPONSES, WEATHER, codec, sent
from tests.support.raw_http import PNG

SCHEMA = {"type": "object", "properties": {"city": {"type": "string", "description": "In French"}}}
FORCED = {"tools": [WEATHER], "tool_choice": "required"}
PDF = myco.UserMessage([myco.Document.from_bytes(b"%PDF-1.4", "a.pdf")])
PDF_URL = "data:application/pdf;base64,JVBERi0xLjQ="


def connect(provider, api_id, **settings):
    settings |= {"project": "p"} if provider == "vertex" else {}
    return myco.connect(provider, api_id, auth_token="k", base_url="http://h/v1", **settings)


def body_of(model, history=ASK, **options):
    return sent(myco.Codec(model.config), history, **options)


@pytest.mark.parametrize(
    ("api_id", "family", "version", "line"),
    [
        ("anthropic/claude-opus-5.5", "claude", (5, 5), "opus"),
        ("claude-opus-5-20261001", "claude", (5, 0), "opus"),
        ("claude-3-7-sonnet-latest", "claude", (3, 7), "sonnet"),
        ("eu.anthropic.claude-haiku-4-5-20251001-v1:0", "claude", (4, 5), "haiku"),
        ("claude-haiku-4-5@20251001", "claude", (4, 5), "haiku"),
        ("gpt-5-2025-08-07", "gpt", (5, 0), ""),
        ("ft:gpt-4.1-mini:acme::x1", "gpt", (4, 1), "mini"),
        ("prod-GPT-6.2-sol", "gpt", (6, 2), "sol"),
        ("models/gemini-3.8-flash", "gemini", (3, 8), "flash"),
        ("gemini-robotics-er-2-preview", "gemini", None, "robotics er"),
        ("o4-mini", "o", (4, 0), "mini"),
        ("openai/gpt-oss-120b", "gpt-oss", None, "b"),
        ("moonshotai/Kimi-K2.7-Code", "kimi", (2, 7), "code"),
        ("grok-4.20", "grok", (4, 2), ""),
        ("Qwen3.5-27B-Claude-4.6-Opus-Distilled", "qwen", (3, 5), "b claude opus distilled"),
        ("claude-4.6-distill-gemma", "", None, ""),
        ("innovator", "", None, ""),
    ],
)
def test_an_id_is_parsed(api_id, family, version, line):
    assert parse_name(api_id) == (family, version, set(line.split()))


@pytest.mark.parametrize(
    ("provider", "api_id", "relative"),
    [
        ("openai", "gpt-6.9-astra", "gpt-6.3-astra"),
        ("openai", "gpt-6.4-terra-2027-05-01", "gpt-6.1-terra"),
        ("openai", "gpt-7-mini", "gpt-6.3-astra"),
        ("anthropic", "claude-opus-5-5-20270301", "claude-opus-5-5"),
        ("anthropic", "claude-sonnet-6", "claude-sonnet-5-6"),
        ("gemini", "gemini-3.9-flash", "gemini-3.8-flash"),
        ("gemini", "gemini-4-krypton", "gemini-4-argon"),
        ("zai", "glm-6", "glm-5.4"),
        ("xai", "grok-5", "grok-4.7"),
        ("openrouter", "anthropic/claude-fable-5.9", "anthropic/claude-fable-5.2"),
    ],
)
def test_a_next_version_gets_its_nearest_relatives_rules(provider, api_id, relative):
    new, old = (capabilities_of(connect(provider, each).config) for each in (api_id, relative))
    assert (new.listed, old.listed) == (False, True)
    assert (new.efforts, new.forces_tools) == (old.efforts, old.forces_tools)
    assert new.context_window_tokens == old.context_window_tokens
    assert myco.Effort.HIGH in new.efforts


@pytest.mark.parametrize(
    ("provider", "api_id"),
    [
        ("bedrock", "apac.anthropic.claude-opus-5-5"),
        ("bedrock", "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-5-5"),
        ("vertex", "claude-opus-5-5@20261001"),
    ],
)
def test_a_clouds_spelling_of_an_id_is_listed(provider, api_id):
    model = connect(provider, api_id, protocol=ANTHROPIC)
    capabilities = capabilities_of(model.config)
    assert capabilities.listed
    assert not capabilities.forces_tools
    assert model.config.model.thinking == "adaptive"


def test_a_gateways_prefix_keeps_the_familys_rules():
    gpt = codec(RESPONSES, api_id="acme/openai/gpt-6.2-sol", thinking="effort", system_prompt="S")
    body = sent(gpt, ASK, effort="off")
    assert (body["reasoning"], body["input"][0]["role"]) == ({"effort": "low"}, "developer")
    assert "reasoning" not in sent(codec(RESPONSES, api_id="openai/gpt-6-astra"), ASK)
    with pytest.raises(myco.GenerateError, match="cannot force"):
        sent(codec(COMPLETIONS, api_id="anthropic/claude-opus-5.5"), ASK, **FORCED)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_an_unknown_model_is_refused_nothing(protocol):
    model = codec(protocol, api_id="novel-1")
    shown = [myco.UserMessage([myco.Image(PNG), *PDF.content])]
    body = sent(model, shown, temperature=0.2, top_p=0.5, output_schema=SCHEMA, **FORCED)
    assert (body["temperature"], body["top_p"]) == (0.2, 0.5)
    capabilities = capabilities_of(model.config)
    assert capabilities.efforts == tuple(myco.Effort)
    assert capabilities.input_types == {"text", "image", "pdf"}
    assert (capabilities.listed, capabilities.context_window_tokens) == (False, None)


def test_capabilities_follow_the_protocol():
    native, chat = (
        capabilities_of(connect("gemini", "gemini-3.8-flash", protocol=protocol).config)
        for protocol in ("gemini-generate-content", COMPLETIONS)
    )
    assert native.input_types - chat.input_types == {"audio", "video"}
    assert native.efforts == ("low", "medium", "high")


def test_connect_fills_in_the_window_unless_it_is_given():
    def window(**settings):
        return connect(
            "anthropic", "claude-haiku-4-5", **settings
        ).config.model.context_window_tokens

    assert window() == 200_000
    assert window(context_window_tokens=9000) == 9000
    assert window(context_window_tokens=None) is None


def test_a_limit_above_the_models_own_is_lowered():
    model = connect("anthropic", "claude-haiku-4-5", max_output_tokens=100_000)
    assert body_of(model)["max_tokens"] == 64_000


def test_an_azure_deployment_is_asked_for_nothing_until_its_model_is_named():
    assert body_of(connect("azure", "prod", thinking="none")).keys() == {
        "model",
        "input",
        "stream",
        "store",
    }
    body = body_of(connect("azure", "prod", base_model="gpt-6-astra"), effort="off")
    assert (body["model"], body["reasoning"]) == ("prod", {"effort": "low"})
    assert body["include"] == ["reasoning.encrypted_content"]


@pytest.mark.parametrize("provider", ["openai", "azure"])
def test_openai_gets_the_prompt_as_a_developer_message(provider):
    body = body_of(connect(provider, "gpt-5.6-sol", system_prompt="S"))
    assert body["input"][0] == {"type": "message", "role": "developer", "content": "S"}
    assert "instructions" not in body


@pytest.mark.parametrize(
    ("provider", "api_id", "effort", "expected"),
    [
        ("zai", "glm-5.3", "medium", {"reasoning_effort": "high"}),
        ("zai", "glm-5.3", "off", {"reasoning_effort": "low"}),
        ("zai", "glm-4.7", "off", {"thinking": {"type": "disabled"}}),
        ("kimi", "kimi-k2.7-code", "off", {}),
        ("kimi", "kimi-k2.6", "high", {}),
        ("mistral", "ministral-8b-latest", "high", {}),
        ("xai", "grok-4.20", "high", {}),
        ("openrouter", "openai/gpt-6-astra", "off", {"reasoning": {"effort": "low"}}),
        ("openrouter", "openai/gpt-6-sol", "off", {"reasoning": {"effort": "none"}}),
        ("openrouter", "openai/gpt-6-sol", "max", {"reasoning": {"effort": "max"}}),
        ("together", "Qwen/Qwen3.5-9B", "off", {"reasoning": {"enabled": False}}),
        ("together", "Qwen/Qwen3.5-9B", "low", {"reasoning": {"enabled": True}}),
    ],
)
def test_each_model_gets_its_own_switch(provider, api_id, effort, expected):
    body = body_of(connect(provider, api_id), effort=effort)
    fields = ("reasoning_effort", "reasoning", "thinking")
    assert {name: body[name] for name in fields if name in body} == expected


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_llamacpp_is_switched_off_in_its_template(protocol):
    model = connect("llamacpp", "qwen3", protocol=protocol)
    assert body_of(model, effort="off")["chat_template_kwargs"] == {"enable_thinking": False}
    assert "chat_template_kwargs" not in body_of(model)
    own = {"chat_template_kwargs": {"enable_thinking": True}}
    assert own.items() <= body_of(model, effort="off", extra_body=own).items()


@pytest.mark.parametrize("provider", ["deepseek", "kimi", "zai", "ollama"])
def test_thinking_is_disabled_on_messages_only_when_asked(provider):
    model = connect(provider, "m", protocol=ANTHROPIC)
    assert "thinking" not in body_of(model)
    assert body_of(model, effort="off")["thinking"] == {"type": "disabled"}


@pytest.mark.parametrize(
    ("provider", "part"),
    [
        ("openai", {"type": "file", "file": {"filename": "a.pdf", "file_data": PDF_URL}}),
        ("gemini", {"type": "image_url", "image_url": {"url": PDF_URL}}),
        ("mistral", {"type": "document_url", "document_url": PDF_URL}),
    ],
)
def test_a_pdf_goes_in_the_servers_own_form(provider, part):
    body = body_of(connect(provider, "m", protocol=COMPLETIONS), [PDF])
    assert body["messages"][0]["content"] == [part]


@pytest.mark.parametrize("provider", ["azure", "groq", "xai", "zai", "ollama", "llamacpp"])
def test_an_old_pdf_never_stops_a_server_that_reads_none(provider):
    model = connect(provider, "m", protocol=COMPLETIONS)
    body = body_of(model, [PDF, myco.AssistantMessage("Read."), *ASK])
    assert body["messages"][0]["content"].startswith("[Document left out")


@pytest.mark.parametrize(
    ("provider", "form", "is_in_prompt"),
    [
        ("openai", "json_schema", False),
        ("deepseek", "json_object", True),
        ("zai", "json_object", True),
        ("llamacpp", "json_schema", True),
    ],
)
def test_the_model_sees_the_output_schema(provider, form, is_in_prompt):
    model = connect(provider, "m", protocol=COMPLETIONS, system_prompt="Be brief.")
    body = body_of(model, output_schema=SCHEMA)
    prompt = body["messages"][0]["content"]
    assert (body["response_format"]["type"], "In French" in prompt) == (form, is_in_prompt)
    assert prompt.startswith("Be brief.")
    assert body_of(model)["messages"][0]["content"] == "Be brief."


@pytest.mark.parametrize(
    ("provider", "api_id", "settings", "options", "remedy"),
    [
        ("anthropic", "claude-opus-5-6", {}, FORCED, "use 'auto'"),
        ("anthropic", "claude-opus-4-7", {}, {"temperature": 0}, "leave the option out"),
        ("anthropic", "claude-opus-4-6", {}, {"temperature": 0, "effort": "low"}, "effort OFF"),
        ("anthropic", "claude-opus-4-6", {}, {"temperature": 0, "top_p": 0.5}, "leave one out"),
        ("anthropic", "claude-opus-4-7", {"thinking": "budget"}, {}, "ThinkingMode.ADAPTIVE"),
        ("anthropic", "claude-haiku-4-5", {"thinking": "adaptive"}, {}, "ThinkingMode.BUDGET"),
        ("anthropic", "claude-opus-4-7", {}, {"top_p": 0.95}, "leave the option out"),
        ("openai", "gpt-6-sol", {}, {"top_p": 0.95}, "effort OFF"),
        ("openai", "gpt-6-sol", {}, {"temperature": 0}, "effort OFF"),
        ("openai", "gpt-6-astra", {}, {"top_p": 0.5, "effort": "off"}, "leave the option out"),
        ("openai", "gpt-6-astra", {"protocol": COMPLETIONS}, {"tools": [WEATHER]}, "responses"),
        ("openai", "gpt-5.4", {"protocol": COMPLETIONS}, {"stop_sequences": "."}, "option out"),
        ("openai", "o3", {"protocol": COMPLETIONS}, {"stop_sequences": "."}, "option out"),
        ("deepseek", "deepseek-flash", {}, FORCED, "effort OFF"),
        ("kimi", "kimi-k2.7-code", {}, FORCED | {"effort": "off"}, "use 'auto'"),
        ("groq", "m", {}, {"logprobs": 1}, "leave the option out"),
        ("mistral", "m", {}, {"cache": "1h"}, "only for Claude on OpenRouter"),
        ("llamacpp", "m", {"protocol": RESPONSES}, {"output_schema": SCHEMA}, "or protocol"),
        ("llamacpp", "m", {"protocol": ANTHROPIC}, {"output_schema": SCHEMA}, "or protocol"),
        ("ollama", "m", {"protocol": ANTHROPIC}, {"output_schema": SCHEMA}, "or protocol"),
    ],
)
async def test_a_refusal_names_the_model_and_a_remedy(provider, api_id, settings, options, remedy):
    url = "http://127.0.0.1:9/v1"
    model = myco.connect(provider, api_id, auth_token="k", base_url=url, **settings)
    with pytest.raises(myco.GenerateError, match=f"^{provider}/{api_id}: .*{remedy}"):
        await model.generate(ASK, **options).output()


@pytest.mark.parametrize(
    ("provider", "api_id", "effort"),
    [
        ("anthropic", "claude-opus-4-6", None),
        ("openai", "gpt-4o", "high"),
        ("openai", "gpt-5.4", None),
        ("openai", "gpt-6-sol", "off"),
    ],
)
def test_sampling_is_sent_while_the_model_does_not_think(provider, api_id, effort):
    assert body_of(connect(provider, api_id), temperature=0, effort=effort)["temperature"] == 0


@pytest.mark.parametrize(
    ("provider", "api_id", "top_p"),
    [
        ("anthropic", "claude-opus-4-6", 0.95),
        ("anthropic", "claude-opus-5", 1),
        ("kimi", "kimi-k3", 0.95),
    ],
)
def test_a_top_p_that_a_thinking_model_accepts_is_sent(provider, api_id, top_p):
    assert body_of(connect(provider, api_id), top_p=top_p, effort="low")["top_p"] == top_p


@pytest.mark.parametrize("api_id", ["gpt-4.1", "o3-mini", "gpt-5-chat-latest"])
def test_stop_sequences_go_to_the_openai_models_not_known_to_refuse_them(api_id):
    model = connect("openai", api_id, protocol=COMPLETIONS)
    assert body_of(model, stop_sequences=".")["stop"] == ["."]


def test_kimi_k3_is_forced_by_offering_one_tool():
    other = myco.ToolSpec("other", "", {"type": "object"})
    body = body_of(connect("kimi", "kimi-k3"), tools=[other, WEATHER], tool_choice="weather")
    assert (body["tool_choice"], len(body["tools"])) == ("required", 1)


@pytest.mark.parametrize(
    ("provider", "protocol", "block"),
    [
        ("ollama", COMPLETIONS, myco.Image("https://h/a.png")),
        ("ollama", ANTHROPIC, myco.Image("R0lGODlhAQABAAAAACw=")),
        ("xai", RESPONSES, myco.Image("R0lGODlhAQABAAAAACw=")),
        ("openai", RESPONSES, myco.Document.from_bytes(b"ID3\x04", "a.mp3", "audio/mpeg")),
    ],
)
def test_media_that_the_server_refuses_is_not_sent(provider, protocol, block):
    with pytest.raises(myco.GenerateError, match="takes no"):
        body_of(connect(provider, "m", protocol=protocol), [myco.UserMessage([block])])

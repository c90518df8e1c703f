"""Every listed model is sent only what both source tables allow, or fails before it is sent.

The expectations are read from the tables' own fields, and not from what was made of them.
"""

import json

import pytest

import mycomodel as myco
from mycomodel.providers.catalogue import rows_of
from mycomodel.providers.table import PROVIDERS
from schemas.catalogue.sources import TABLES
from tests.support import ASK, WEATHER, sent
from tests.support.raw_http import PNG

PI = json.loads((TABLES / "pi-ai.json").read_text())["models"]
LITELLM = json.loads((TABLES / "litellm.json").read_text())["models"]
CHAT, MESSAGES = "openai-completions", "anthropic-messages"
ROUTES = [(name, PROVIDERS[name].protocol) for name in PI if name not in ("vertex", "bedrock")]
ROUTES += [("openai", CHAT), ("azure", CHAT), ("gemini", CHAT), ("xai", "openai-responses")]
ROUTES += [("gemini", "gemini-generate-content"), ("vertex", "gemini-generate-content")]
ROUTES += [("bedrock", "bedrock-converse"), ("kimi", MESSAGES), ("zai", MESSAGES)]

IMAGE = [myco.UserMessage([myco.Text("See."), myco.Image(PNG)])]
PDF = [myco.UserMessage([myco.Text("See."), myco.Document.from_bytes(b"%PDF-1.4", "a.pdf")])]
EFFORT_FIELDS = ("effort", "reasoning_effort", "thinkingLevel", "maxReasoningEffort")


def listed(provider, protocol, **settings):
    settings |= {"project": "p"} if provider == "vertex" else {}
    for api_id in rows_of(provider):
        spoken = MESSAGES if provider in ("vertex", "azure") and "claude" in api_id else protocol
        model = myco.connect(
            provider, api_id, auth_token="k", base_url="http://h/v1", protocol=spoken, **settings
        )
        yield model, PI[provider].get(api_id, {}), LITELLM[provider].get(api_id, {})


def body_or_none(model, history=ASK, **options):
    try:
        return sent(myco.Codec(model.config), history, **options)
    except myco.GenerateError:
        return None


def levels_in(body):
    """Each effort that a request of any protocol asks for, with `off` for any switch."""
    for name, value in body.items():
        if name in EFFORT_FIELDS:
            yield value.lower().replace("none", "off")
        elif (name, value) in (("type", "disabled"), ("enabled", False), ("thinkingBudget", 0)):
            yield "off"
        elif isinstance(value, dict):
            yield from levels_in(value)


def is_refused(level, pi, lite):
    word = level.replace("off", "none")
    return (
        pi.get("reasoning") is False
        or pi.get("thinkingLevelMap", {}).get(level, "") is None
        or (level != "off" and pi.get("supportsReasoningEffort") is False)
        or lite.get(f"supports_{word}_reasoning_effort") is False
        or word not in lite.get("reasoning_effort_levels", [word])
        or (level == "off" and lite.get("thinking_always_on"))
    )


@pytest.mark.parametrize(("provider", "protocol"), ROUTES, ids=str)
def test_no_refused_effort_is_sent(provider, protocol):
    wrong = []
    for model, pi, lite in listed(provider, protocol):
        for effort in myco.Effort:
            levels = levels_in(body_or_none(model, effort=effort) or {})
            wrong += [(model.config.model.api_id, x) for x in levels if is_refused(x, pi, lite)]
    for model, pi, lite in listed(provider, protocol, thinking="none"):
        levels = levels_in(body_or_none(model))
        wrong += [(model.config.model.api_id, x) for x in levels if is_refused(x, pi, lite)]
    assert wrong == []


@pytest.mark.parametrize(("provider", "protocol"), ROUTES, ids=str)
def test_with_no_effort_thinking_is_left_alone(provider, protocol):
    for model, _, _ in listed(provider, protocol):
        assert list(levels_in(body_or_none(model))) == [], model


@pytest.mark.parametrize(("provider", "protocol"), ROUTES, ids=str)
def test_what_a_source_refuses_fails_locally(provider, protocol):
    for model, pi, lite in listed(provider, protocol):
        refusals = [
            ("image" not in pi.get("input", ["image"]), {"history": IMAGE}),
            (lite.get("supports_vision") is False, {"history": IMAGE}),
            (lite.get("supports_pdf_input") is False, {"history": PDF}),
            (lite.get("supports_sampling_params") is False, {"temperature": 0.2}),
            (pi.get("supportsTemperature") is False, {"temperature": 0.2}),
            (
                lite.get("supports_forced_tool_use") is False,
                {"tools": [WEATHER], "tool_choice": "required"},
            ),
            (
                lite.get("supports_response_schema") is False,
                {"output_schema": WEATHER.input_schema},
            ),
        ]
        for is_known_to_fail, call in refusals:
            assert not is_known_to_fail or body_or_none(model, **call) is None, (model, call)


@pytest.mark.parametrize("provider", PI)
def test_the_limits_are_within_both_sources(provider):
    protocol = PROVIDERS[provider].protocol
    for model, pi, lite in listed(provider, protocol):
        windows = [pi.get("contextWindow"), lite.get("max_input_tokens")]
        assert model.config.model.context_window_tokens == min(filter(None, windows), default=None)
        if provider == "anthropic":
            outputs = filter(None, [pi.get("maxTokens"), lite.get("max_output_tokens")])
            assert body_or_none(model)["max_tokens"] <= min(outputs)

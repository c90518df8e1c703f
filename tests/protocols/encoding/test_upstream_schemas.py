"""Every request fits the provider's whole schema, closed to unknown fields."""

import copy
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

import mycomodel as myco
from mycomodel.providers.capabilities import capabilities_of
from mycomodel.providers.table import PROVIDERS
from mycomodel.testing import histories
from schemas import upstream
from tests.protocols.test_replay import answered
from tests.support import (
    ANTHROPIC,
    ASK,
    COMPLETIONS,
    PROTOCOLS,
    RESPONSES,
    WEATHER,
    codec,
    sent,
    streams,
)

MODULES = {ANTHROPIC: "anthropic", RESPONSES: "responses", COMPLETIONS: "completions"}


@cache
def validator(protocol):
    schema = copy.deepcopy(upstream.from_sdk(MODULES[protocol])["request"].root)
    for node in (schema, *schema["$defs"].values()):
        if "properties" in node:
            node.setdefault("additionalProperties", False)
    return Draft202012Validator(schema)


def without_overlays(protocol, body):
    """Undo just what `schemas/selections` declares to be ours."""
    body.pop("chat_template_kwargs", None)
    if protocol is ANTHROPIC:
        return {name: value for name, value in body.items() if name not in ("temperature", "top_p")}
    for item in body.get("input", ()):
        if item["type"] == "reasoning":
            item["id"] = "rs_1"
    for message in body.get("messages", ()):
        if message["role"] == "assistant":
            for name in ("reasoning", "reasoning_content", "reasoning_details"):
                message.pop(name, None)
            for call in message.get("tool_calls", ()):
                call.pop("extra_content", None)
        elif isinstance(parts := message["content"], list):
            message["content"] = [part for part in parts if part["type"] != "document_url"]
    added = ("reasoning", "thinking") if protocol is COMPLETIONS else ()
    return {name: value for name, value in body.items() if name not in added}


OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "max_output_tokens": st.just(5000),
        "effort": st.sampled_from(myco.Effort),
        "temperature": st.floats(0, 1),
        "top_p": st.floats(0, 1),
        "tool_choice": st.sampled_from(["auto", "none"]),
        "output_schema": st.just(WEATHER.input_schema),
        "system_prompt": st.sampled_from(["", "Be brief."]),
        "tools": st.just([WEATHER]),
    },
)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@settings(max_examples=settings().max_examples // 3)
@given(histories(max_turns=3), OPTIONS, st.sampled_from(sorted(PROVIDERS)), st.data())
def test_any_request_fits(protocol, messages, options, dialect, data):
    modes = ["none", "adaptive", "budget"] if protocol is ANTHROPIC else ["none", "effort"]
    # The canned reply counts five input tokens, which on Ollama shows a prompt that was cut.
    rules = myco.Dialect(provider=dialect, truncates_prompts=False)
    model = codec(protocol, dialect=rules, thinking=data.draw(st.sampled_from(modes)))
    if not capabilities_of(model.config).structured_output:
        options.pop("output_schema", None)
    # After an answer, media that this server cannot read becomes a note.
    messages = [*messages, *ASK, myco.AssistantMessage("Yes?"), *ASK]
    messages = answered(model, messages, streams.reasoned_call(protocol))
    body = without_overlays(protocol, sent(model, messages, **options))
    if (protocol, dialect) == (ANTHROPIC, "vertex"):  # Its URL names the model.
        assert body.pop("anthropic_version").startswith("vertex-")
        assert "model" not in body
        body["model"] = model.config.model.api_id
    validator(protocol).validate(body)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("choice", ["required", WEATHER])
def test_forced_calls_and_stops_fit_and_an_unknown_field_does_not(protocol, choice):
    stops = None if protocol is RESPONSES else ["END"]
    body = sent(codec(protocol, tools=[WEATHER]), ASK, tool_choice=choice, stop_sequences=stops)
    validator(protocol).validate(body)
    assert not validator(protocol).is_valid(body | {"novel": 1})

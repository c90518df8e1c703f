"""Each rule of Anthropic Messages, broken by itself."""

import pytest

from tests.support.raw_http import PNG, refusal

PROTOCOL = "anthropic-messages"
MARK = {"type": "ephemeral"}
OBJECT = {"type": "object"}
CLOSED = {"type": "object", "additionalProperties": False}
TOOL = {"name": "f", "input_schema": OBJECT}
BUDGET = {"type": "enabled", "budget_tokens": 1024}
CALL = {"type": "tool_use", "id": "a", "name": "f", "input": {}}
RESULT = {"type": "tool_result", "tool_use_id": "a"}
SEARCH = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}


def text(value="Hi", **fields):
    return {"type": "text", "text": value, **fields}


def image(media_type="image/png", data=PNG):
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}


def user(*blocks):
    return {"role": "user", "content": list(blocks or [text()])}


def assistant(*blocks):
    return {"role": "assistant", "content": list(blocks)}


def body(*messages, model="haiku-4-5", **fields):
    messages = list(messages or [user()])
    return {"model": f"claude-{model}", "max_tokens": 2000, "messages": messages, **fields}


def answered(**fields):
    return body(user(), assistant(CALL), user(RESULT | fields))


def output(**schema):
    return body(output_config={"format": {"type": "json_schema", "schema": schema}})


def effort(level, model, **fields):
    return body(model=model, output_config={"effort": level}, **fields)


BROKEN = [
    ("max_tokens: Field required", {"model": "m", "messages": [user()]}),
    ("1 to 100,000", body(messages=[])),
    ("maximum allowed number", body(max_tokens=64_001)),
    ("maximum allowed number", body(model="opus-4-6", max_tokens=128_001)),
    ("not supported by this model", body(model="haiku-5-6", thinking={"type": "disabled"})),
    ("cannot be forced", body(model="opus-5-6", tools=[TOOL], tool_choice={"type": "any"})),
    ("draft 2020-12", body(tools=[TOOL | {"input_schema": {"type": "object", "items": [{}]}}])),
    ("store: Extra inputs", body(store=False)),
    ("index: Extra inputs", body(user(text(index=0)))),
    ("Unexpected role", body({"role": "system", "content": "Hi"})),
    ("not valid JSON", body(user(text("\ud83d")))),
    ("not valid JSON", body(temperature=float("nan"))),
    ("malformed", output(**CLOSED, properties=[])),
    ("prefill", body(user(), assistant(text()), model="sonnet-4-6")),
    ("prefill", body(user(), assistant(text()), thinking=BUDGET)),
    ("end in whitespace", body(user(), assistant(text("A ")))),
    ("non-whitespace text", body(user(text(" \n")))),
    ("non-whitespace text", body(system=" ")),
    ("non-whitespace text", answered(content=[text("")])),
    ("non-empty content", body(user(), assistant(), user())),
    ("final block", body(user(), assistant({"type": "redacted_thinking", "data": "x"}), user())),
    ("without `tool_result`", body(user(), assistant(CALL), user())),
    ("without `tool_result`", body(user(), assistant(CALL))),
    ("unexpected `tool_use_id`", body(user(RESULT))),
    ("before any other block", body(user(), assistant(CALL), user(text(), RESULT))),
    ("empty list", answered(content=[])),
    ("cannot be empty if `is_error`", answered(is_error=True)),
    ("must be type `text`", answered(is_error=True, content=[text(), image()])),
    ("should match pattern", body(user(), assistant(CALL | {"id": "functions.f:0"}))),
    ("must be unique", body(user(), *[assistant(CALL), user(RESULT)] * 2)),
    ("input: has the wrong type", body(user(), assistant(CALL | {"input": "{}"}), user(RESULT))),
    ("server tool use has no result", body(user(), assistant(SEARCH), user())),
    ("should match pattern", body(tools=[TOOL | {"name": "a.b"}])),
    ("must be unique", body(tools=[TOOL, TOOL])),
    ("of type 'object'", body(tools=[TOOL | {"input_schema": {}}])),
    ("union", body(tools=[TOOL | {"input_schema": OBJECT | {"anyOf": []}}])),
    ("do not match image/jpeg", body(user(image("image/jpeg")))),
    ("unsupported media type", body(user(image("image/bmp")))),
    ("image exceeds", body(user(image(data=PNG[:16] + "A" * 10 * 2**20)))),
    ("not allowed from the assistant", body(user(), assistant(image()), user())),
    ("'enabled' is not supported", body(model="opus-4-7", thinking=BUDGET)),
    ("'adaptive' is not supported", body(thinking={"type": "adaptive"})),
    ("'disabled' is not supported", body(model="fable-5", thinking={"type": "disabled"})),
    ("'disabled' is not supported", effort("max", "opus-5", thinking={"type": "disabled"})),
    ("'between_tools' is not", body(model="opus-5-5", thinking={"type": "between_tools"})),
    ("at least 1024", body(thinking=BUDGET | {"budget_tokens": 1023})),
    ("greater than `thinking.budget", body(thinking=BUDGET, max_tokens=1024)),
    ("display: Extra inputs", body(thinking={"type": "disabled", "display": "omitted"})),
    ("needs its beta", body(thinking=BUDGET | {"block_binding": {}})),
    ("unknown level", effort("minimal", "opus-4-7")),
    ("effort: is not supported", effort("xhigh", "opus-4-6")),
    ("effort: is not supported", effort("low", "sonnet-4-5-20250929")),
    ("temperature: is not supported", body(model="opus-4-7", temperature=0.5)),
    ("must be 1 with thinking", body(thinking=BUDGET, temperature=0.5)),
    ("at least 0.95", body(thinking=BUDGET, top_p=0.5)),
    ("together with", body(temperature=0.5, top_p=0.5)),
    ("may not force", body(thinking=BUDGET, tools=[TOOL], tool_choice={"type": "any"})),
    ("cannot be forced", body(model="opus-5-5", tools=[TOOL], tool_choice={"type": "any"})),
    ("names no tool", body(tools=[TOOL], tool_choice={"type": "tool", "name": "g"})),
    ("open turn needs its thinking", answered() | {"thinking": BUDGET}),
    ("maximum of 4", body(user(*[text(cache_control=MARK)] * 4), cache_control=MARK)),
    ("'1h' mark", body(user(text(cache_control=MARK)), cache_control=MARK | {"ttl": "1h"})),
    ("on the result itself", answered(content=[text(cache_control=MARK)])),
    ("additionalProperties", output(**CLOSED, properties={"a": OBJECT})),
    ("bounds", output(**CLOSED, properties={"a": {"type": "integer", "minimum": 0}})),
    ("recursive", output(**CLOSED, properties={"a": {"$ref": "#"}})),
]

FINE = [
    body(assistant(text()), user(), user()),
    body(user(), assistant(text("A"))),
    body(user(), assistant(SEARCH), model="opus-5-5"),
    body(user(), assistant(CALL, text()), user(RESULT), user()),
    answered(content=[image()]),
    body(model="opus-4-6", max_tokens=128_000, thinking=BUDGET),
    effort("high", "opus-5", thinking={"type": "disabled"}),
    effort("high", "sonnet-5-5", thinking={"type": "between_tools"}),
    effort("high", "opus-4-5-20251101"),
    output(**CLOSED, properties={"minimum": {"$ref": "#/$defs/A"}}, **{"$defs": {"A": CLOSED}}),
]


@pytest.mark.parametrize(("rule", "request_body"), BROKEN, ids=[rule for rule, _ in BROKEN])
def test_a_broken_rule_is_refused(provider, rule, request_body):
    assert rule in refusal(provider, PROTOCOL, request_body)


@pytest.mark.parametrize("request_body", FINE)
def test_what_is_allowed_passes(provider, request_body):
    assert refusal(provider, PROTOCOL, request_body) == ""


def test_the_version_is_required_and_the_new_one_is_stricter(provider):
    assert "anthropic-version" in refusal(provider, PROTOCOL, body(), headers={})
    new = {"anthropic-version": "2026-10-21"}
    document = {"type": "document", "source": {"type": "url", "url": "https://example.com/a.pdf"}}
    for request_body in (
        body(temperature=1),
        body(user(text(citations=[{"type": "char_location"}]))),
        body(user(), assistant(document), user()),
    ):
        assert refusal(provider, PROTOCOL, request_body) == ""
        assert refusal(provider, PROTOCOL, request_body, headers=new) != ""

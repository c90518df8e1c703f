"""Each rule of Responses and of Chat Completions, broken by itself on a server that has it."""

import pytest

from tests.support.raw_http import PNG, refusal

USER = {"role": "user", "content": "Hi"}
SAID = {"role": "assistant", "content": "Hello"}
URL = f"data:image/png;base64,{PNG}"
LOOSE = {"name": "n", "strict": True, "schema": {"type": "object"}}
OPTIONAL = {"type": "object", "additionalProperties": False, "properties": {"a": {}}}

CALL = {"type": "function_call", "call_id": "a", "name": "f", "arguments": "{}"}
OUTPUT = {"type": "function_call_output", "call_id": "a", "output": ""}
THOUGHT = {"type": "reasoning", "summary": []}
PLAIN_THOUGHT = THOUGHT | {"content": [{"type": "reasoning_text", "text": "Hm"}]}
FUNCTION = {"type": "function", "name": "f"}


def responses(*items, model="gpt-5.6", **fields):
    return {"model": model, "input": [USER, *items], **fields}


def loose(**schema):
    return responses(tools=[FUNCTION | {"parameters": {"type": "object", **schema}}])


def closed(properties):
    return OPTIONAL | {"properties": properties, "required": list(properties)}


def nested(levels):
    return closed({"a": nested(levels - 1)}) if levels else {"type": "string"}


def strict(field, **fields):
    form = LOOSE | {"type": "json_schema", "schema": closed({"a": field})}
    return responses(text={"format": form}, **fields)


BROKEN_RESPONSES = [
    ("openai", "at least 16", responses(max_output_tokens=15)),
    ("openai", "stop: Extra inputs", responses(stop=["."])),
    ("openai", "'output_text'", responses(SAID | {"content": [{"type": "input_text"}]})),
    ("openai", "unknown part", responses(USER | {"content": [{"type": "output_text"}]})),
    ("openai", "No tool output found", responses(CALL, USER)),
    ("openai", "No tool call found", responses(OUTPUT)),
    ("openai", "is_error: Extra inputs", responses(CALL, OUTPUT | {"is_error": True})),
    ("openai", "arguments: has the wrong type", responses(CALL | {"arguments": {}}, OUTPUT)),
    ("openai", "1 to 64", responses(CALL | {"call_id": "a" * 65})),
    ("openai", "begins with 'fc'", responses(CALL | {"id": "a"}, OUTPUT)),
    ("openai", "should match", responses(tools=[FUNCTION | {"name": "a b"}])),
    (
        "openai",
        "'required'",
        responses(tools=[FUNCTION | {"strict": True, "parameters": OPTIONAL}]),
    ),
    ("openai", "names no tool", responses(tool_choice=FUNCTION)),
    (
        "openai",
        "additionalProperties",
        responses(text={"format": {"type": "json_schema", **LOOSE}}),
    ),
    ("openai", "summary: Field required", responses({"type": "reasoning"}, SAID)),
    ("openai", "array too long", responses(PLAIN_THOUGHT, SAID)),
    ("openai", "not persisted", responses(THOUGHT | {"id": "rs_1"}, SAID)),
    ("openai", "could not be verified", responses(THOUGHT | {"encrypted_content": "x"}, SAID)),
    ("openai", "unknown phase", responses(SAID | {"phase": "draft"})),
    ("openai", "'minimal' is not", responses(reasoning={"effort": "minimal"})),
    ("openai", "unknown level", responses(reasoning={"effort": "off"})),
    ("openai", "while the model reasons", responses(reasoning={"effort": "low"}, top_p=1)),
    ("openai", "'none' is not", responses(model="gpt-6.1-sol", reasoning={"effort": "none"})),
    (
        "azure",
        "Encrypted content",
        responses(model="gpt-4.1", include=["reasoning.encrypted_content"]),
    ),
    ("openai", "missing properties", loose()),
    ("openai", "missing items", loose(properties={"a": {"type": "array"}})),
    ("openai", "at the top level", loose(properties={}, anyOf=[{}])),
    ("openai", "10 levels", strict(nested(10))),
    ("openai", "5,000 properties", strict(closed({f"p{n}": {} for n in range(5000)}))),
    ("openai", "1,000 enum values", strict({"enum": list(range(1001))})),
    ("openai", "15,000 characters", strict({"enum": [f"{n:060}" for n in range(251)]})),
    ("openai", "120,000 characters", strict({"const": "a" * 120_000})),
    ("openai", "string literals", strict({"enum": ['5"']})),
    ("openai", "fine-tuned", strict({"type": "string", "pattern": "a"}, model="ft:gpt-4.1:a::b")),
    ("deepseek", "required following item", responses(PLAIN_THOUGHT, USER)),
    (
        "deepseek",
        "between two calls",
        responses(CALL, SAID, CALL | {"call_id": "b"}, OUTPUT, OUTPUT | {"call_id": "b"}),
    ),
]

TOOLS = [{"type": "function", "function": {"name": "f"}}]
IMAGE = {"type": "image_url", "image_url": {"url": URL}}
FILE = {"type": "file", "file": {"filename": "a.pdf", "file_data": "data:application/pdf;base64,"}}


def chat(*messages, model="m", **fields):
    return {"model": model, "messages": [USER, *messages], **fields}


def round_of(call_id="abcdefghi", arguments="{}", result="", **fields):
    call = {"id": call_id, "type": "function", "function": {"name": "f", "arguments": arguments}}
    return (
        {"role": "assistant", "tool_calls": [call], **fields},
        {"role": "tool", "tool_call_id": call_id, "content": result},
    )


BROKEN_EVERYWHERE = [
    ("needs content or tool_calls", chat({"role": "assistant", "content": ""}, USER)),
    ("followed by a tool message", chat(round_of()[0], USER)),
    ("followed by a tool message", chat(round_of()[0])),
    ("must answer", chat(round_of()[1])),
    ("JSON object", chat(*round_of(arguments='{"a":'))),
    ("JSON object", chat(*round_of(arguments='{"a":"\\ud83d"}'))),
    ("only allowed for messages with role 'user'", chat(*round_of(result=[IMAGE]))),
    ("data URL", chat(USER | {"content": [IMAGE | {"image_url": {"url": PNG}}]})),
    ("unknown role", chat({"role": "developer", "content": "Hi"})),
    ("should match", chat(tools=[{"type": "function", "function": {"name": "f" * 65}}])),
    ("should match", chat(*round_of(), model="moonshotai/Kimi-K2-Instruct")),
    ("should match", chat(*round_of("functions.f:1"), model="moonshotai/Kimi-K2-Instruct")),
    ("should match", chat(*round_of("functions.f:0"), model="anthropic/claude-opus-4.6")),
    ("prefill", chat(SAID, model="anthropic/claude-opus-4.6")),
    ("non-whitespace", chat(USER | {"content": " "}, model="anthropic/claude-opus-4.6")),
]

BROKEN_ON_ONE_SERVER = [
    ("openai", "left out", chat(reasoning_effort=None)),
    ("openai", "left out", chat(tools=[])),
    ("openai", "Unknown parameter", chat(thinking={"type": "disabled"})),
    ("openai", "max_completion_tokens", chat(model="o3", max_tokens=9)),
    ("openai", "{1,40}", chat(*round_of("a" * 41))),
    ("openai", "with reasoning", chat(model="gpt-5.4", tools=TOOLS, reasoning_effort="low")),
    ("openai", "with reasoning", chat(model="gpt-5.6", tools=TOOLS)),
    ("openai", "must be one of", chat(reasoning_effort="max")),
    ("openai", "when 'tools'", chat(tool_choice="auto")),
    (
        "openai",
        "must be false",
        chat(response_format={"type": "json_schema", "json_schema": LOOSE}),
    ),
    ("azure", "file parts", chat(USER | {"content": [FILE]})),
    ("azure", "Extra inputs", chat(model="Mistral-Large-3", max_completion_tokens=9)),
    ("mistral", "Extra inputs", chat(max_completion_tokens=9)),
    ("mistral", "Extra inputs", chat(stream=True, stream_options={"include_usage": True})),
    ("mistral", "Extra inputs", chat(SAID | {"reasoning_content": "Hm"}, USER)),
    ("mistral", "Unexpected role", chat(*round_of(), USER)),
    ("mistral", "{9}", chat(*round_of("call_1234"))),
    ("mistral", "must be one of", chat(reasoning_effort="low")),
    ("vllm", "{9}", chat(*round_of("a"), model="mistralai/Devstral-Small")),
    ("llamacpp", "must alternate", chat(USER, model="gemma-3-4b")),
    ("deepseek", "must be a string", chat(USER | {"content": [IMAGE]})),
    ("deepseek", "must be passed back", chat(*round_of(), tools=TOOLS)),
    ("deepseek", "must be one of", chat(reasoning_effort="none")),
    ("deepseek", "'required'", chat(tools=TOOLS, tool_choice="required")),
    ("kimi", "reasoning_content is missing", chat(*round_of(), SAID, USER)),
    (
        "kimi",
        "is missing",
        chat(*round_of("functions.f:0", reasoning_content=""), model="kimi-k2.5"),
    ),
    ("kimi", "must be one of", chat(reasoning_effort="none")),
    ("kimi", "together with", chat(reasoning_effort="low", thinking={"type": "enabled"})),
    ("kimi", "'required'", chat(tools=TOOLS, tool_choice="required")),
    ("kimi", "cannot be disabled", chat(model="kimi-k2.7-code", thinking={"type": "disabled"})),
    ("kimi", "'specified'", chat(model="kimi-k3", tools=TOOLS, tool_choice=TOOLS[0])),
    ("zai", "cannot be disabled", chat(model="glm-5.3", thinking={"type": "disabled"})),
    ("zai", "must be one of", chat(model="glm-5.3", reasoning_effort="medium")),
    ("xai", "must be one of", chat(model="grok-4.20", reasoning_effort="low")),
    ("gemini", "must be one of", chat(model="gemini-3.8-flash", reasoning_effort="minimal")),
    ("mistral", "must be one of", chat(model="ministral-8b-latest", reasoning_effort="high")),
    ("openrouter", "mandatory", chat(model="openai/gpt-6-astra", reasoning={"effort": "none"})),
    ("deepseek", "unavailable", chat(response_format={"type": "json_schema"})),
    ("gemini", "file parts", chat(USER | {"content": [FILE]})),
    ("mistral", "file parts", chat(USER | {"content": [FILE]})),
    (
        "ollama",
        "invalid image",
        chat(USER | {"content": [IMAGE | {"image_url": {"url": "https://h/a"}}]}),
    ),
    ("groq", "is unsupported", chat(SAID | {"reasoning_content": "Hm"}, USER)),
    ("groq", "is unsupported", chat(SAID | {"reasoning": "Hm"}, USER, model="llama-3.3-70b")),
    ("groq", "must be one of", chat(model="openai/gpt-oss-120b", reasoning_effort="minimal")),
    ("cerebras", "is unsupported", chat(SAID | {"reasoning_content": "Hm"}, USER)),
    ("gemini", "missing a thought_signature", chat(*round_of(), model="gemini-3-pro")),
]


@pytest.mark.parametrize(("server", "rule", "body"), BROKEN_RESPONSES)
def test_responses(provider, server, rule, body):
    assert rule in refusal(provider, "openai-responses", body, server)


@pytest.mark.parametrize(("rule", "body"), BROKEN_EVERYWHERE)
def test_chat(provider, rule, body):
    assert rule in refusal(provider, "openai-completions", body)


@pytest.mark.parametrize(("server", "rule", "body"), BROKEN_ON_ONE_SERVER)
def test_a_servers_own_rule_holds_only_there(provider, server, rule, body):
    assert rule in refusal(provider, "openai-completions", body, server)
    assert refusal(provider, "openai-completions", body) == ""


@pytest.mark.parametrize(
    ("server", "body"),
    [
        ("deepseek", chat(*round_of(reasoning_content=""), tools=TOOLS)),
        ("deepseek", chat(*round_of("call_00_a"), tools=TOOLS)),
        ("deepseek", chat(tools=TOOLS, tool_choice="required", thinking={"type": "disabled"})),
        ("kimi", chat(*round_of(reasoning_content=" "), model="kimi-k2.5")),
        ("openai", chat(model="gpt-5.6", tools=TOOLS, reasoning_effort="none")),
        ("gemini", chat(*round_of(), model="gemini-2.5-pro")),
        ("mistral", chat(*round_of(), SAID, USER)),
    ],
)
def test_the_way_round_a_rule_passes(provider, server, body):
    assert refusal(provider, "openai-completions", body, server) == ""


def test_a_strict_schema_at_the_limit_passes(provider):
    assert refusal(provider, "openai-responses", strict(nested(9)), "openai") == ""

"""What each family is sent. `exchange` also shows every request to botocore and to the fake."""

import json

import pytest

import mycomodel as myco
from mycomodel import AssistantMessage, Document, ToolResult, ToolResults, ToolUse, UserMessage
from mycomodel.testing import Turn
from tests.protocols.converse.support import (
    BUDGET_CLAUDE,
    CLAUDE,
    GPT,
    LLAMA,
    MODELS,
    NOVA,
    PDF,
    PNG,
    PROFILE,
    TITAN,
    answered,
    assert_botocore_accepts,
    codec,
    exchange,
    kinds,
)
from tests.support import ASK, WEATHER

CALL = AssistantMessage([], [ToolUse("weather", {"city": "Oslo"})])
LOOP = [*ASK, *answered(CALL)]
SCHEMA = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]}
ADAPTIVE = {"type": "adaptive", "display": "summarized"}


def body_of(api_id, history=ASK, thinking="effort", **options):
    return exchange(codec(api_id, thinking), history, **options)[0].body


def test_a_model_id_is_escaped_in_the_path():
    assert codec(PROFILE).request(ASK).url == (
        "http://127.0.0.1:9/model/arn%3Aaws%3Abedrock%3Aus-east-1%3A123456789012%3A"
        "application-inference-profile%2Fa1b2c3/converse-stream"
    )


def test_base_model_gives_a_profile_the_rules_of_its_model():
    behind = codec(PROFILE, base_model=CLAUDE).request(ASK, effort="low")
    assert behind.body == codec(CLAUDE).request(ASK, effort="low").body


@pytest.mark.parametrize(
    ("api_id", "effort", "fields"),
    [
        (CLAUDE, "minimal", {"thinking": ADAPTIVE, "output_config": {"effort": "low"}}),
        (CLAUDE, "off", {"output_config": {"effort": "low"}}),
        ("us.anthropic.claude-sonnet-5", "off", {"thinking": {"type": "disabled"}}),
        (BUDGET_CLAUDE, "high", {"thinking": {"type": "enabled", "budget_tokens": 16_384}}),
        (BUDGET_CLAUDE, "off", None),
        (NOVA, "max", {"reasoningConfig": {"type": "enabled", "maxReasoningEffort": "high"}}),
        (NOVA, "off", None),
        (GPT, "minimal", {"reasoning": {"effort": "low"}}),
        ("us.xai.grok-4.6", "off", {"reasoning": {"effort": "low"}}),
        ("openai.gpt-oss-120b-1:0", "off", {"reasoning_effort": "low"}),
        ("deepseek.v3.2", "low", {"reasoning_effort": "high"}),
        ("zai.glm-5", "off", {"reasoning_effort": "none"}),
        ("qwen.qwen3-32b-v1:0", "medium", {"reasoning_config": "high"}),
        (LLAMA, "off", None),
    ],
)
def test_thinking_is_asked_for_in_the_words_of_the_family(api_id, effort, fields):
    assert body_of(api_id, effort=effort).get("additionalModelRequestFields") == fields


@pytest.mark.parametrize("api_id", MODELS)
def test_the_default_limit_leaves_room_in_the_rate_limit(api_id):
    assert body_of(api_id, thinking="none")["inferenceConfig"]["maxTokens"] <= 8192
    assert body_of(api_id)["inferenceConfig"]["maxTokens"] <= 16_384
    assert body_of(api_id, max_output_tokens=2000)["inferenceConfig"]["maxTokens"] == 2000


@pytest.mark.parametrize(
    ("api_id", "limit"),
    [("amazon.titan-text-premier-v1:0", 3000), ("writer.palmyra-vision-7b", 2048)],
)
def test_the_default_limit_fits_a_small_model(api_id, limit):
    assert body_of(api_id)["inferenceConfig"]["maxTokens"] == limit


def test_the_budget_fits_a_limit_from_extra_body():
    extra = {"inferenceConfig": {"maxTokens": 2000}, "additionalModelRequestFields": {"a": 1}}
    body = json.loads(codec(BUDGET_CLAUDE).request(ASK, extra_body=extra).body)
    assert body["additionalModelRequestFields"] == {
        "thinking": {"type": "enabled", "budget_tokens": 1500},
        "a": 1,
    }


@pytest.mark.parametrize(
    ("api_id", "options", "why"),
    [
        ("us.deepseek.r1-v1:0", {"effort": "high"}, "no effort"),
        (BUDGET_CLAUDE, {"temperature": 0.5}, "no temperature while it thinks"),
        (PROFILE, {"effort": "high"}, "give base_model"),
        (LLAMA, {"cache": "5m"}, "no cache"),
        (NOVA, {"cache": "1h"}, "no cache of 1h"),
        (NOVA, {"output_schema": SCHEMA}, "no output_schema"),
        (NOVA, {"temperature": 1.5}, "from 0 to 1"),
        (NOVA, {"stop_sequences": [""]}, "empty"),
        (NOVA, {"stop_sequences": ["END", "\n\n"]}, "blank"),
        (NOVA, {"effort": "max", "max_output_tokens": 9000}, "at its highest effort"),
        (NOVA, {"seed": 1}, "no seed"),
        (GPT, {"temperature": 0.5}, "no temperature"),
        (GPT, {"stop_sequences": ["x"]}, "no stop_sequences"),
        (TITAN, {"tools": [WEATHER]}, "no tools"),
        ("writer.palmyra-vision-7b", {"tools": [WEATHER]}, "no tools"),
        ("writer.palmyra-vision-7b", {"stop_sequences": ["x"]}, "no stop_sequences"),
        (LLAMA, {"tools": [WEATHER], "tool_choice": "required"}, "cannot force"),
        (CLAUDE, {"tools": [WEATHER], "tool_choice": "required"}, "cannot force"),
        (BUDGET_CLAUDE, {"tools": [WEATHER], "tool_choice": "required"}, "cannot force"),
    ],
)
def test_an_option_that_cannot_be_carried_fails_the_call(api_id, options, why):
    with pytest.raises(myco.GenerateError, match=why):
        codec(api_id).request(ASK, **options)


def test_cache_points_follow_the_prompt_and_the_last_two_user_turns():
    history = [*LOOP, *answered(AssistantMessage("So."))]
    body = body_of(CLAUDE, history, tools=[WEATHER], system_prompt="Be brief.", cache="1h")
    assert body["system"][1] == {"cachePoint": {"type": "default", "ttl": "1h"}}
    assert kinds(body) == ["text", "toolUse", "toolResult cachePoint", "text", "text cachePoint"]
    nova = body_of(NOVA, history, tools=[WEATHER])
    assert kinds(nova) == ["text", "toolUse", "toolResult", "text", "text cachePoint"]


@pytest.mark.parametrize("api_id", MODELS)
def test_only_claude_and_nova_get_cache_points_and_none_with_cache_off(api_id):
    has_cache = "nova" in api_id or ("claude" in api_id and "claude-3" not in api_id)
    assert ("cachePoint" in str(body_of(api_id, system_prompt="Hi"))) == has_cache
    assert "cachePoint" not in str(body_of(api_id, system_prompt="Hi", cache="off"))


@pytest.mark.parametrize(
    ("choice", "sent"), [("required", {"any": {}}), ("weather", {"tool": {"name": "weather"}})]
)
def test_a_forced_call(choice, sent):
    body = body_of(NOVA, turn=CALL, tools=[WEATHER], tool_choice=choice)
    assert body["toolConfig"]["toolChoice"] == sent


def test_no_call_is_had_from_claude_by_its_own_field_and_from_others_by_no_tools():
    claude = body_of(CLAUDE, tools=[WEATHER], tool_choice="none")
    assert claude["additionalModelRequestFields"]["tool_choice"] == {"type": "none"}
    assert "toolConfig" not in body_of(NOVA, tools=[WEATHER], tool_choice="none")


@pytest.mark.parametrize("api_id", [CLAUDE, NOVA])
def test_a_history_with_calls_declares_a_stub_whose_call_is_a_failure(api_id):
    name = body_of(api_id, LOOP)["toolConfig"]["tools"][0]["toolSpec"]["name"]
    _, error = exchange(codec(api_id), LOOP, ToolUse(name, {}))
    assert isinstance(error, myco.MalformedResponseError)


@pytest.mark.parametrize("api_id", [LLAMA, TITAN])
def test_past_calls_go_as_text_where_a_stub_would_be_refused(api_id):
    received, _ = exchange(codec(api_id), LOOP)
    assert received.path.endswith("/converse-stream")
    assert [block["text"] for m in received.body["messages"][1:] for block in m["content"]] == [
        'Call c00000000: weather({"city":"Oslo"})',
        "Result of call c00000000:",
        "ok",
    ]


def test_a_model_without_a_system_prompt_gets_it_from_the_user():
    body = body_of(TITAN, system_prompt="Be brief.")
    assert body["messages"] == [
        {"role": "user", "content": [{"text": "Be brief."}, {"text": "Hi"}]}
    ]


@pytest.mark.parametrize(
    ("api_id", "block", "expected"),
    [
        (CLAUDE, Document(PDF), ["toolResult"]),
        (NOVA, PNG, ["toolResult"]),
        (NOVA, Document(PDF), ["toolResult text document"]),
        ("us.mistral.pixtral-large-2502-v1:0", PNG, ["toolResult", "text", "text image"]),
    ],
)
def test_media_stays_in_a_result_only_where_it_may(api_id, block, expected):
    history = [*ASK, CALL, ToolResults([ToolResult([block])])]
    assert kinds(body_of(api_id, history, tools=[WEATHER], cache="off"))[2:] == expected


def test_documents_get_names_that_are_allowed_and_unique():
    names = ["a.b  c.pdf", "a.b  c.pdf", "報告", "x" * 300, "x" * 300]
    body = body_of(CLAUDE, [UserMessage([Document(PDF, name) for name in names])])
    sent = [block["document"]["name"] for block in body["messages"][0]["content"][:5]]
    assert sent == ["a b c pdf", "a b c pdf (2)", "Document", "x" * 200, "x" * 190 + " (2)"]


def test_an_image_by_url_fails_when_it_is_new_and_is_a_note_later():
    history = [UserMessage([myco.Image("https://example.com/a.png")])]
    with pytest.raises(myco.GenerateError, match="given by URL"):
        codec(CLAUDE).request(history)
    assert "left out" in str(body_of(CLAUDE, [*history, *answered(AssistantMessage("So."))]))


def test_nova_reads_from_s3():
    body = body_of(NOVA, [UserMessage([myco.Image("s3://bucket/a.JPG")])])
    source = {"s3Location": {"uri": "s3://bucket/a.JPG"}}
    assert body["messages"][0]["content"] == [{"image": {"format": "jpeg", "source": source}}]


def test_video_goes_to_the_models_that_read_it():
    history = [UserMessage([Document.from_bytes(b"\0\0\0\x18ftypmp42", None, "video/mp4")])]
    [block] = body_of(NOVA, history)["messages"][0]["content"]
    assert block["video"]["format"] == "mp4"
    with pytest.raises(myco.GenerateError, match="video/mp4"):
        codec(CLAUDE).request(history)


@pytest.mark.parametrize("api_id", MODELS)
def test_every_effort_is_accepted_or_fails_the_call(api_id):
    for effort in myco.Effort:
        try:
            assert exchange(codec(api_id), ASK, effort=effort)[1].text == "OK"
        except myco.GenerateError as error:
            if "effort" not in str(error):
                raise


def test_too_much_media_at_once_fails():
    with pytest.raises(myco.RequestTooLargeError, match="6 documents"):
        codec(CLAUDE).request([UserMessage([Document(PDF)] * 6)])


def test_the_oldest_media_gives_way_and_takes_the_signatures_that_covered_it():
    history, thoughts = [], []
    for number in range(8):
        history.append(UserMessage([Document(PDF, f"d{number}")] if number < 6 else "And?"))
        received, output = exchange(codec(), history, Turn(myco.Thinking("Hm."), "Read."))
        history.append(output.message)
        thoughts.append(" ".join(kinds(received.body)).count("reasoningContent"))
    assert thoughts == [0, 1, 2, 3, 4, 0, 1, 2]
    assert "left out" in received.body["messages"][0]["content"][0]["text"]


def test_the_stub_takes_the_signatures_that_were_made_without_it():
    _, first = exchange(codec(), ASK, Turn(myco.Thinking("Hm."), "So."))
    history = [*ASK, *answered(first.message), *answered(CALL)]
    _, second = exchange(codec(), history, Turn(myco.Thinking("Ah."), "So."))
    turns = kinds(body_of(CLAUDE, [*history, *answered(second.message)]))[1::2]
    assert turns == ["text", "toolUse", "reasoningContent text"]


@pytest.mark.parametrize(
    ("api_id", "is_kept"), [(CLAUDE, False), (PROFILE, False), (BUDGET_CLAUDE, True), (GPT, True)]
)
def test_a_changed_prefix_costs_only_the_signatures_that_cover_it(api_id, is_kept):
    _, output = exchange(codec(api_id), ASK, Turn(myco.Thinking("Hm."), "So."))
    body = body_of(api_id, [*ASK, *answered(output.message)], system_prompt="New.")
    assert ("reasoningContent" in kinds(body)[1]) == is_kept


def test_an_output_schema_goes_as_a_string():
    form = body_of(BUDGET_CLAUDE, output_schema=SCHEMA)["outputConfig"]["textFormat"]
    schema = json.loads(form["structure"]["jsonSchema"]["schema"])
    assert schema == SCHEMA | {"additionalProperties": False}


def test_tokens_are_counted_by_the_foundation_model():
    request = codec(BUDGET_CLAUDE).count_request(LOOP, system_prompt="Hi", temperature=1)
    assert_botocore_accepts(request)
    assert request.url.endswith("/model/anthropic.claude-sonnet-4-5-20250929-v1%3A0/count-tokens")
    counted = json.loads(request.body)["input"]["converse"]
    assert counted.keys() == {"messages", "system", "toolConfig"}


@pytest.mark.parametrize(
    ("api_id", "base_model"), [(BUDGET_CLAUDE, "claude-sonnet-4-5"), (PROFILE, BUDGET_CLAUDE)]
)
def test_base_model_is_counted_by_only_if_the_id_hides_the_model(api_id, base_model):
    request = codec(api_id, base_model=base_model).count_request(ASK)
    assert request.url == codec(BUDGET_CLAUDE).count_request(ASK).url

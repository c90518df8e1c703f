"""What a Gemini request holds, and where it goes."""

import base64
import json

import pytest

import mycomodel as myco
from mycomodel import AssistantMessage, Document, Image, ToolResult, ToolResults, ToolUse
from tests.protocols.gemini.support import PNG, STAND_IN, call, codec, read, stream
from tests.support import ASK, WEATHER, sent

SEARCH = myco.ProviderTool({"googleSearch": {}})
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
INLINE_PNG = {"inlineData": {"mimeType": "image/png", "data": PNG}}
OLD = "gemini-2.5-pro"


@pytest.mark.parametrize(
    ("api_id", "path"),
    [
        ("gemini-3.6-flash", "models/gemini-3.6-flash"),
        ("models/gemini-3.6-flash", "models/gemini-3.6-flash"),
        ("tunedModels/mine", "tunedModels/mine"),
        ("../a b?c#d:é%", "models/..%2Fa%20b%3Fc%23d%3A%C3%A9%25"),
    ],
)
@pytest.mark.parametrize("base", ["/v1beta", "/v1beta/openai/"])
def test_the_model_is_escaped_in_the_path(api_id, path, base):
    request = codec(api_id, base_url=f"http://127.0.0.1:9{base}", auth_token="k").request(ASK)
    assert request.url == f"http://127.0.0.1:9/v1beta/{path}:streamGenerateContent?alt=sse"
    assert request.headers()["x-goog-api-key"] == "k"


def test_the_options_go_in_the_generation_config():
    options = {"temperature": 0, "top_p": 0.5, "seed": 0, "stop_sequences": ["."], "logprobs": 2}
    extra = {"generationConfig": {"topK": 3}}
    reader = codec("tuned", system_prompt="Be brief.", extra_body=extra)
    request = reader.request(ASK, max_output_tokens=9, **options)
    assert request.url.endswith(":generateContent")
    assert json.loads(request.body) == {
        "contents": [{"role": "user", "parts": [{"text": "Hi"}]}],
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "generationConfig": {"maxOutputTokens": 9, "temperature": 0, "topP": 0.5, "topK": 3}
        | {"seed": 0, "stopSequences": ["."], "responseLogprobs": True, "logprobs": 2},
    }


@pytest.mark.parametrize(
    ("api_id", "options", "said"),
    [
        ("tuned", {"stop_sequences": list("abcdef")}, "at most 5"),
        ("tuned", {"seed": 2**31}, "32-bit"),
        ("tuned", {"tools": [WEATHER], "parallel_tool_calls": False}, "parallel_tool_calls"),
        ("tuned", {"tools": [SEARCH], "tool_choice": "required"}, "only a ToolSpec"),
        ("tuned", {"extra_body": {"contents": []}}, "may not replace"),
        ("tuned", {"output_schema": {"properties": 1}}, "well-formed"),
        (OLD, {"tools": [WEATHER, SEARCH]}, "beside a ToolSpec"),
        (OLD, {"tools": [WEATHER], "output_schema": SCHEMA}, "tool_choice='none'"),
        ("gemini-2.0-flash", {"effort": "high"}, "effort"),
    ],
)
def test_what_cannot_work_fails_before_it_is_sent(api_id, options, said):
    with pytest.raises(myco.GenerateError, match=said):
        codec(api_id).request(ASK, **options)


SHOWN = {"includeThoughts": True}


@pytest.mark.parametrize(
    ("api_id", "host", "options", "expected"),
    [
        (OLD, "gemini", {}, SHOWN),
        (OLD, "gemini", {"effort": "max"}, SHOWN | {"thinkingBudget": 32_768}),
        (
            OLD,
            "gemini",
            {"effort": "high", "max_output_tokens": 400},
            SHOWN | {"thinkingBudget": 300},
        ),
        (OLD, "vertex", {"effort": "off"}, {"thinkingBudget": 128}),
        ("gemini-2.5-flash", "vertex", {"effort": "off"}, {"thinkingBudget": 0}),
        ("gemini-2.5-flash", "gemini", {"effort": "off"}, {"thinkingBudget": 128}),
        ("gemini-2.5-flash-lite", "gemini", {}, None),
        ("gemini-2.5-flash-image", "gemini", {}, None),
        ("gemini-3.6-flash", "gemini", {"effort": "off"}, {"thinkingLevel": "MINIMAL"}),
        ("gemini-4-argon", "vertex", {"effort": "max"}, SHOWN | {"thinkingLevel": "HIGH"}),
        ("tuned", "vertex", {}, None),
    ],
)
def test_thinking(api_id, host, options, expected):
    body = sent(codec(api_id, host), ASK, **options)
    assert body.get("generationConfig", {}).get("thinkingConfig") == expected


def test_tool_choice_and_built_in_tools():
    def tooling(reader, **options):
        body = sent(reader, ASK, tools=[WEATHER, SEARCH], **options)
        return [next(iter(tool)) for tool in body.get("tools", ())], body.get("toolConfig")

    both = ["googleSearch", "functionDeclarations"]
    assert tooling(codec()) == (both, {"includeServerSideToolInvocations": True})
    assert tooling(codec(host="vertex")) == (both, None)
    named = {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["weather"]}}
    assert tooling(codec(host="vertex"), tool_choice="weather") == (both, named)
    none = {"functionCallingConfig": {"mode": "NONE"}}
    assert tooling(codec(), tool_choice="none") == (both[1:], none)
    assert tooling(codec(OLD), tool_choice="none", output_schema=SCHEMA) == ([], None)


def test_a_refused_name_is_mapped_out_and_back():
    reader = codec(tools=[myco.ToolSpec("3d view", "", SCHEMA)])
    assert sent(reader, ASK)["tools"][0]["functionDeclarations"][0]["name"] == "_3d_view"
    assert read(stream(call("_3d_view")), reader).tool_uses == (ToolUse("3d view", {}),)


def test_an_output_schema_is_put_in_words_that_are_enforced():
    properties = {"const": {"const": "a"}, "b": {"$ref": "#/$defs/B", "description": "The b"}}
    schema = {"type": "object", "properties": properties, "$defs": {"B": {"const": 1}}}
    config = sent(codec(), ASK, output_schema=schema)["generationConfig"]
    assert config["responseMimeType"] == "application/json"
    assert config["responseJsonSchema"] == {
        "type": "object",
        "properties": {
            "const": {"enum": ["a"]},
            "b": {"anyOf": [{"$ref": "#/$defs/B"}], "description": "The b"},
        },
        "$defs": {"B": {"enum": [1]}},
    }
    forced = sent(codec(), ASK, output_schema=schema, tools=[WEATHER], tool_choice="required")
    assert "responseMimeType" not in forced["generationConfig"]


LOOP = [
    AssistantMessage([], [ToolUse("f", {}), ToolUse("g", {"a": 1})]),
    ToolResults([ToolResult([myco.Text("Done"), Image(PNG)]), ToolResult("No", is_error=True)]),
    myco.UserMessage("Also"),
]


def test_foreign_calls_at_the_start_of_a_trimmed_history():
    first, second = {"name": "f", "id": "c00000000"}, {"name": "g", "id": "c00000001"}
    assert [content["parts"] for content in sent(codec(), LOOP)["contents"]] == [
        [{"text": "(no content)"}],
        [call(signature=STAND_IN, args={}, **first), call(args={"a": 1}, **second)],
        [
            {"functionResponse": first | {"response": {"output": "Done"}, "parts": [INLINE_PNG]}},
            {"functionResponse": second | {"response": {"error": "No"}}},
        ],
        [{"text": "Also"}],
    ]


def test_before_3_results_have_no_ids_and_their_media_follows():
    *_, results, after = (content["parts"] for content in sent(codec(OLD), LOOP)["contents"])
    assert results[0] == {"functionResponse": {"name": "f", "response": {"output": "Done"}}}
    assert after == [{"text": "Attached to result 1, of f:"}, INLINE_PNG, {"text": "Also"}]


@pytest.mark.parametrize(
    ("block", "kind"),
    [
        (Image("https://a.example/cat.JPG?size=2.png"), "image/jpeg"),
        (Document("https://a.example/paper"), "application/pdf"),
        (Document("gs://bucket/talk.wav"), "audio/wav"),
        (Document("https://youtu.be/abc"), "video/mp4"),
        (Document("https://a.example/v1beta/files/abc", "talk.mp3"), "audio/mpeg"),
    ],
)
def test_media_by_url_is_sent_with_a_type(block, kind):
    [part] = sent(codec(), [myco.UserMessage([block])])["contents"][0]["parts"]
    assert part == {"fileData": {"mimeType": kind, "fileUri": block.source}}


@pytest.mark.parametrize("kind", ["audio/wav", "video/mp4", "application/pdf"])
def test_inline_documents(kind):
    asked = [myco.UserMessage([Document.from_bytes(b"data", media_type=kind)])]
    [part] = sent(codec(), asked)["contents"][0]["parts"]
    assert part == {"inlineData": {"mimeType": kind, "data": base64.b64encode(b"data").decode()}}


def test_an_image_from_a_phone():
    asked = [myco.UserMessage([Image.from_bytes(b"\0\0\0\x18ftypheic", "image/heic")])]
    assert sent(codec(), asked)["contents"][0]["parts"][0]["inlineData"]["mimeType"] == "image/heic"


def test_counting_on_each_host():
    settings = {"system_prompt": "Be brief.", "tools": [WEATHER]}
    request = codec(**settings).count_request(ASK)
    assert request.url.endswith("/models/gemini-3-flash-preview:countTokens")
    named = {"model": "models/gemini-3-flash-preview"} | sent(codec(**settings), ASK)
    assert json.loads(request.body) == {"generateContentRequest": named}
    flat = json.loads(codec(host="vertex", **settings).count_request(ASK).body)
    assert flat == {name: named[name] for name in ("contents", "systemInstruction", "tools")}

"""Tools and results from MCP, and results from plain values."""

import base64
import datetime
import decimal
from collections import deque
from dataclasses import dataclass
from pathlib import PurePosixPath
from types import MappingProxyType, SimpleNamespace

import pydantic
import pytest
from mcp import types

from mycomodel import AssistantMessage, Document, Image, Text, Thinking, ToolResult, ToolSpec

PNG, PDF, WAV = b"\x89PNG\r\n\x1a\n\xff\xff", b"%PDF-1.7", b"RIFF0000WAVE"


def camel_case(value):
    """As version 1 of the `mcp` package has it."""
    if isinstance(value, list):
        return [camel_case(item) for item in value]
    nested = {key: camel_case(value[key]) for key in value.keys() & {"content", "resource"}}
    return SimpleNamespace(**value | nested)


@pytest.fixture(params=["dict", "camelCase", "mcp"])
def spell(request):
    return {
        "dict": lambda _, value: value,
        "camelCase": lambda _, value: camel_case(value),
        "mcp": lambda kind, value: kind.model_validate(value),
    }[request.param]


@pytest.fixture
def read(spell):
    def read(*content, **fields):
        return ToolResult.from_mcp(spell(types.CallToolResult, {"content": [*content], **fields}))

    return read


def text(words):
    return {"type": "text", "text": words}


def binary(kind, data, media_type):
    return {"type": kind, "data": base64.b64encode(data).decode(), "mimeType": media_type}


def blob(data, **fields):
    resource = {"uri": "file:///a/b", "blob": base64.b64encode(data).decode(), **fields}
    return {"type": "resource", "resource": resource}


def test_a_tool_keeps_its_name_and_schema(spell):
    schema = {"type": "object", "anyOf": [{"required": ["a"]}]}
    tool = spell(types.Tool, {"name": "repo.stats", "inputSchema": schema})
    assert ToolSpec.from_mcp(tool) == ToolSpec("repo.stats", "", schema)
    assert ToolSpec.from_mcp(tool, name="git_stats").name == "git_stats"
    titled = spell(types.Tool, {"name": "f", "title": "Stats", "inputSchema": schema})
    assert ToolSpec.from_mcp(titled).description == "Stats"


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        (text("Hi"), Text("Hi")),
        (binary("image", PNG, "image/jpeg"), Image.from_bytes(PNG)),
        (binary("image", PNG, "") | {"data": "iVBORw0K\nGgr__w"}, Image.from_bytes(PNG)),
        (binary("image", b"<svg/>", "image/svg+xml"), Text("image/svg+xml:\n\n<svg/>")),
        (binary("audio", WAV, "audio/wav"), Document.from_bytes(WAV)),
        (binary("audio", b"\0", "audio/L16;rate=8000"), Document("data:audio/l16;base64,AA==")),
        (blob(PNG), Image.from_bytes(PNG)),
        (blob(PDF, mimeType="application/pdf"), Document.from_bytes(PDF, "b")),
        (blob("\ufeffé".encode(), mimeType="text/csv"), Text("file:///a/b:\n\né")),
        ({"type": "resource", "resource": {"uri": "a://b", "text": "c"}}, Text("a://b:\n\nc")),
        (
            {"type": "resource_link", "uri": "a://b", "name": "b", "description": "Logs"},
            Text("[Link to a resource: a://b, b, Logs]"),
        ),
    ],
)
def test_each_kind_of_content_is_kept(read, block, expected):
    assert read(block) == ToolResult([expected])


@pytest.mark.parametrize(
    ("block", "words"),
    [
        (blob(b"PK\x03\x04\0", mimeType="application/zip"), "file:///a/b, application/zip"),
        (blob(b"\xff", mimeType="text/plain"), "text/plain"),
        (binary("image", b"", "image/png") | {"data": "?"}, "not base64"),
    ],
)
def test_a_note_stands_in_for_what_no_model_can_be_sent(read, block, words):
    [note] = read(block).content
    assert "left out" in note.text
    assert words in note.text


def test_an_error_stays_an_error(read):
    assert read(text("No."), isError=True) == ToolResult("No.", is_error=True)


@pytest.mark.parametrize(
    ("texts", "structured", "added"),
    [
        ([], {"a": 1}, ['{"a":1}']),
        (["Found one."], {"ids": [7]}, ['{"ids":[7]}']),
        (['{\n  "a": 1, "b": 2\n}'], {"b": 2, "a": 1}, []),
        (["3"], {"result": 3}, []),
        (["a", '{"b": 1}'], {"result": ["a", {"b": 1}]}, []),
    ],
)
def test_structured_content_is_added_unless_the_text_has_it(read, texts, structured, added):
    result = read(*map(text, texts), structuredContent=structured)
    assert [block.text for block in result.content] == texts + added


def test_an_image_is_not_repeated_as_text(read):
    image = binary("image", PNG, "image/png")
    assert read(image, structuredContent={"content": [image]}).content == (Image.from_bytes(PNG),)


@pytest.mark.parametrize("wrong", [None, "text", {"tools": []}, {"content": "a"}, {"content": [1]}])
def test_what_is_not_from_mcp_is_a_type_error(wrong):
    for convert in (ToolSpec.from_mcp, ToolResult.from_mcp):
        with pytest.raises(TypeError, match="an MCP"):
            convert(wrong)


@dataclass
class Sale:
    day: datetime.date
    price: decimal.Decimal


class Place(pydantic.BaseModel):
    city: str


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ('Say "hi"', 'Say "hi"'),
        (None, "null"),
        ([], "[]"),
        ({1: float("nan"), "é": True}, '{"1":NaN,"é":true}'),
        (
            Sale(datetime.date(2027, 1, 2), decimal.Decimal("1.10")),
            '{"day":"2027-01-02","price":"1.10"}',
        ),
        ([Place(city="Oslo")], '[{"city":"Oslo"}]'),
        (MappingProxyType({"a": deque([1])}), '{"a":[1]}'),
        (PurePosixPath("/a"), "/a"),
        (b"output", "output"),
    ],
)
def test_a_value_becomes_text(value, expected):
    assert ToolResult.from_value(value) == ToolResult(expected)


def test_media_and_errors_keep_their_kind():
    image = Image.from_bytes(PNG)
    assert ToolResult.from_value(PNG) == ToolResult.from_value(image) == ToolResult([image])
    mixed = ToolResult.from_value(["See:", image, {"a": 1}, PDF])
    assert mixed.content == (Text("See:"), image, Text('{"a":1}'), Document.from_bytes(PDF))
    failed = ToolResult.from_value(LookupError("no such city"))
    assert failed == ToolResult("LookupError: no such city", is_error=True)
    assert ToolResult.from_value(failed) == failed


@pytest.mark.parametrize(("value", "cause"), [({"a": object()}, "object"), (b"\xff", "bytes")])
def test_a_value_without_a_json_form_is_a_type_error(value, cause):
    with pytest.raises(TypeError, match=cause):
        ToolResult.from_value(value)


def test_the_text_of_a_turn_leaves_out_its_thinking():
    assert AssistantMessage([Thinking("Hm."), Text("a"), Text("b")]).text == "ab"


def test_a_group_gives_its_errors_and_a_buffer_its_text():
    group = ExceptionGroup("tasks", [KeyError("a"), ExceptionGroup("more", [OSError("b")])])
    assert ToolResult.from_value(group) == ToolResult("KeyError: 'a'\nOSError: b", True)
    assert ToolResult.from_value(bytearray(b"hi")) == ToolResult("hi")

"""A change upstream is reported, or stops `make regen`."""

import copy
import json

import pytest

from schemas import __main__ as regen
from schemas import upstream
from schemas.selections import anthropic
from schemas.slicing import slice_schemas

ROOTS = upstream.from_sdk("anthropic")


@pytest.fixture
def definitions():
    return copy.deepcopy(ROOTS["event"].root["$defs"] | ROOTS["request"].root["$defs"])


def as_openapi(tmp_path, definitions, request=None, new_event=None):
    """The upstream schemas, changed, in an OpenAPI file."""
    request = request or ROOTS["request"].root
    event = {"oneOf": [*ROOTS["event"].root["anyOf"], *filter(None, [new_event])]}
    operation = {
        "requestBody": {"content": {"application/json": {"schema": {"allOf": [request]}}}},
        "responses": {"200": {"content": {"text/event-stream": {"schema": event}}}},
    }
    file = tmp_path / "openapi.json"
    file.write_text(
        json.dumps({"paths": {"/v1/messages": {"post": operation}}, "$defs": definitions})
    )
    return file


def sliced(file=None):
    roots = ROOTS | (upstream.from_openapi("anthropic", file) if file else {})
    return slice_schemas(anthropic.SELECTION, roots)


def test_the_committed_files_are_up_to_date(capsys):
    assert regen.main(["--check"]) == 0, capsys.readouterr().out


def test_an_openapi_file_gives_the_same_as_the_sdk(tmp_path, definitions):
    assert sliced(as_openapi(tmp_path, definitions)) == sliced()


def test_a_new_event_field_and_value_are_reported(tmp_path, definitions):
    definitions["TextDelta"]["properties"]["mood"] = {"type": "string"}
    definitions["Delta"]["properties"]["stop_reason"]["anyOf"][0]["enum"].append("bored")
    novel = {"type": "object", "properties": {"type": {"type": "string", "enum": ["novel"]}}}
    schema, skipped = sliced(as_openapi(tmp_path, definitions, new_event=novel))
    assert set(skipped) - set(sliced()[1]) == {
        "anthropic event <novel>",
        "anthropic TextDelta.mood",
        "anthropic Stop.stop_reason may be bored",
    }
    assert "SkippedNovel" in schema["$defs"]


def stopped_with(file, capsys):
    assert regen.main(["--check", "--openapi", str(file)]) == 1
    return capsys.readouterr().err


def test_a_renamed_field_stops_it(tmp_path, definitions, capsys):
    fields = definitions["TextDelta"]["properties"]
    fields["words"] = fields.pop("text")
    file = as_openapi(tmp_path, definitions)
    assert stopped_with(file, capsys) == "anthropic: TextDelta.text is gone upstream\n"


def test_a_new_required_field_stops_it(tmp_path, definitions, capsys):
    request = copy.deepcopy(ROOTS["request"].root)
    request["properties"]["region"] = {"type": "string"}
    request["required"].append("region")
    file = as_openapi(tmp_path, definitions, request)
    assert stopped_with(file, capsys) == "anthropic: Request.region is now required upstream\n"

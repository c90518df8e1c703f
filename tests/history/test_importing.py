import copy
import json
import re
from contextlib import suppress

import pytest
from anthropic import types as anthropic
from hypothesis import given
from hypothesis import strategies as st
from openai.types import chat, responses

from mycomodel.content import Citation, Document, Image, Text, Thinking
from mycomodel.errors import HistoryError
from mycomodel.history import ImportedHistory, dumps, from_anthropic, from_openai, loads
from mycomodel.history.validation import blocks_of, check_order
from mycomodel.messages import AssistantMessage, ToolResult, ToolResults, ToolUse, UserMessage
from mycomodel.testing import FakeProvider
from tests.support import PROTOCOLS, corpus

PNG = "data:image/png;base64,iVBORw0KGgo="
PDF = "data:application/pdf;base64,JVBERi0x"
URL = "https://example.com/a"
REDACTED = Thinking("", redacted=True)
RECORDED = corpus.cases("requests")
SHORTENED = re.compile(r"\.\.\.\[\d+ chars\]")


def user(content="Hi", **fields):
    return {"role": "user", "content": content, **fields}


def assistant(content=None, **fields):
    return {"role": "assistant", "content": content, **fields}


def chat_call(call_id, arguments="{}"):
    return {"id": call_id, "type": "function", "function": {"name": "f", "arguments": arguments}}


def tool(call_id, content="ok"):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def chat_round(calls, results):
    made = [chat_call(call_id, json.dumps(given)) for call_id, given in calls]
    return [assistant("On it.", tool_calls=made), *(tool(*result) for result in results)]


def responses_round(calls, results):
    return [
        assistant("On it."),
        *(
            {"type": "function_call", "call_id": i, "name": "f", "arguments": json.dumps(given)}
            for i, given in calls
        ),
        *({"type": "function_call_output", "call_id": i, "output": text} for i, text in results),
    ]


def anthropic_round(calls, results):
    made = [{"type": "tool_use", "id": i, "name": "f", "input": given} for i, given in calls]
    answers = [{"type": "tool_result", "tool_use_id": i, "content": text} for i, text in results]
    return [
        assistant([{"type": "text", "text": "On it."}, *made]),
        *[user(answers)] * bool(answers),
    ]


each_form = pytest.mark.parametrize(
    ("read", "round_of"),
    [(from_openai, chat_round), (from_openai, responses_round), (from_anthropic, anthropic_round)],
)


def neutral_round(count):
    calls = [ToolUse("f", {"n": n}) for n in range(count)]
    results = [ToolResult(str(n)) for n in range(count)]
    return [AssistantMessage("On it.", calls), ToolResults(results)]


def only_content(imported):
    [message] = imported.messages
    return [*message.content]


@each_form
@given(order=st.permutations(range(4)))
def test_results_pair_by_id_in_any_order_and_ids_may_return(read, round_of, order):
    one = round_of([(f"id{n}", {"n": n}) for n in range(4)], [(f"id{n}", str(n)) for n in order])
    assert read([user(), *one, *one]) == ImportedHistory([UserMessage("Hi"), *neutral_round(4) * 2])


@each_form
def test_calls_with_one_id_are_answered_in_order(read, round_of):
    entries = round_of([("", {"n": 0}), ("", {"n": 1})], [("", "0"), ("", "1")])
    assert read(entries).messages == neutral_round(2)


@each_form
def test_a_result_moves_ahead_of_a_user_who_interrupted(read, round_of):
    *calls, result = round_of([("a", {"n": 0})], [("a", "0")])
    assert read([*calls, user(), result]).messages == [*neutral_round(1), UserMessage("Hi")]


@each_form
def test_a_list_may_end_on_calls_that_are_yet_to_run(read, round_of):
    assert read(round_of([("a", {"n": 0})], [])).messages == neutral_round(1)[:1]


@each_form
@pytest.mark.parametrize(
    ("results", "rest", "cause"),
    [
        ([("a", "")], [], "'b', which has no result"),
        ([], [user()], "'a', which has no result"),
        ([("c", "")], [], "waiting for a result with the id 'c'"),
        ([("a", ""), ("a", "")], [], "waiting for a result with the id 'a'"),
    ],
)
def test_what_does_not_pair_names_its_place(read, round_of, results, rest, cause):
    entries = [user(), *round_of([("a", {}), ("b", {})], results), *rest]
    with pytest.raises(HistoryError, match=cause) as caught:
        read(entries)
    assert cause.split("'")[1].join('""') in json.dumps(entries[caught.value.message_index])


def test_system_messages_join_and_a_late_one_is_noted():
    parts = [{"type": "input_text", "text": "B"}]
    entries = [{"role": "system", "content": parts}, user(), {"role": "developer", "content": "C"}]
    imported = from_openai(entries, instructions="A")
    assert (imported.messages, imported.system_prompt) == ([UserMessage("Hi")], "A\n\nB\n\nC")
    [note] = imported.notes
    assert note.startswith("message 2: a system message")


def test_anthropics_system_is_a_string_or_blocks():
    blocks = [{"type": "text", "text": text, "cache_control": {}} for text in "AB"]
    assert from_anthropic([], blocks).system_prompt == "A\n\nB"
    assert from_anthropic([], system="A") == ImportedHistory([], "A")
    with pytest.raises(HistoryError, match="system"):
        from_anthropic([], [{"type": "image"}])


def test_a_string_is_the_input_of_a_response():
    assert from_openai("Hi").messages == [UserMessage("Hi")]


def test_chat_messages_are_turns_and_response_items_are_one():
    assert len(from_openai([assistant("A"), assistant("B")]).messages) == 2
    items = [assistant(text, type="message") for text in "AB"]
    assert only_content(from_openai(items)) == [Text("A"), Text("B")]


@pytest.mark.parametrize(
    ("fields", "thinking"),
    [
        ({"reasoning_content": "Hm"}, [Thinking("Hm")]),
        ({"reasoning_content": "Hm", "reasoning": "Hm"}, [Thinking("Hm")]),
        ({"reasoning_content": "Hm", "reasoning": "Ah"}, [Thinking("Hm"), Thinking("Ah")]),
        ({"reasoning_content": " ", "reasoning": None}, []),
        ({"reasoning_details": [{"type": "reasoning.encrypted", "data": "x"}]}, [REDACTED]),
        (
            {"reasoning": "Hm\n\nAh", "reasoning_details": [{"text": "Hm"}, {"summary": "Ah"}]},
            [Thinking("Hm"), Thinking("Ah")],
        ),
        ({"reasoning_details": [{"text": "Hm"}] * 2, "reasoning": "HmHm"}, [Thinking("Hm")] * 2),
        ({"thinking_blocks": [{"type": "thinking", "thinking": "Hm"}]}, [Thinking("Hm")]),
    ],
)
def test_chat_reasoning_becomes_thinking_once(fields, thinking):
    assert only_content(from_openai([assistant("4", **fields)])) == [*thinking, Text("4")]


def test_other_reasoning_becomes_thinking():
    summary = {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm"}]}
    sealed = {"type": "reasoning", "summary": [], "encrypted_content": "x"}
    nested = {"type": "thinking", "thinking": [{"type": "text", "text": "Ah"}]}
    imported = from_openai([summary, sealed, assistant([nested])])
    assert only_content(imported) == [Thinking("Hm"), REDACTED, Thinking("Ah")]
    blocks = [{"type": "thinking", "thinking": "Hm"}, {"type": "redacted_thinking", "data": "x"}]
    assert only_content(from_anthropic([assistant(blocks)])) == [Thinking("Hm"), REDACTED]


def test_openai_media():
    parts = [
        {"type": "image_url", "image_url": {"url": PNG, "detail": "low"}},
        {"type": "input_image", "image_url": URL, "file_id": None},
        {"type": "file", "file": {"file_data": PDF, "filename": "a.pdf"}},
        {"type": "input_file", "file_url": URL},
    ]
    expected = [Image(PNG), Image(URL), Document(PDF, "a.pdf"), Document(URL)]
    assert only_content(from_openai([user(parts)])) == expected
    drawn = {"type": "image_generation_call", "result": "iVBORw0KGgo="}
    imported = from_openai([drawn, assistant(images=parts[:1])])
    assert only_content(imported) == [Image("iVBORw0KGgo="), Image(PNG)]


def test_anthropic_media_and_error_results():
    png = {"type": "base64", "media_type": "image/png", "data": "iVBORw0KGgo="}
    blocks = [
        {"type": "image", "source": png},
        {"type": "document", "source": {"type": "url", "url": URL}, "title": "A", "context": "Old"},
        {"type": "document", "source": {"type": "text", "data": "é"}},
        {"type": "document", "source": {"type": "content", "content": "Body"}, "title": "B"},
    ]
    plain_text = Document.from_bytes("é".encode(), media_type="text/plain")
    expected = [Image(PNG), Document(URL, "A"), Text("Old"), plain_text, Text("B"), Text("Body")]
    result = {"type": "tool_result", "tool_use_id": "a", "content": blocks, "is_error": True}
    imported = from_anthropic([*anthropic_round([("a", {})], []), user([*blocks, result])])
    assert imported.messages[1:] == [
        ToolResults([ToolResult(expected, True)]),
        UserMessage(expected),
    ]


def test_citations_stay_on_their_text():
    span = {"url": URL, "title": "T", "start_index": 0, "end_index": 1}
    nested = assistant("A", annotations=[{"type": "url_citation", "url_citation": span}])
    part = {"type": "output_text", "text": "A", "annotations": [{"type": "url_citation", **span}]}
    for message in (nested, assistant([part])):
        assert only_content(from_openai([message])) == [Text("A", [Citation(**span)])]
    cited = {"cited_text": "Q", "document_index": 0}
    block = {"type": "text", "text": "A", "citations": [cited | {"document_title": "T"}]}
    expected = Text("A", [Citation(title="T", **cited)])
    assert only_content(from_anthropic([assistant([block])])) == [expected]


@pytest.mark.parametrize("read", [from_openai, from_anthropic])
def test_an_unknown_field_beside_content_is_noted(read):
    imported = read([user(attachments=["a.pdf"], id="m1"), assistant("", id="m2", later=None)])
    assert imported.messages == [UserMessage("Hi"), AssistantMessage([])]
    assert imported.notes == ("message 0: the unknown field 'attachments' was left out",)


@pytest.mark.parametrize("arguments", ['{"zone": "UTC"', "[1]", '{"a": NaN}', "UTC"])
def test_an_answered_call_keeps_its_broken_arguments_as_text(arguments):
    block = {"type": "tool_use", "id": "a", "name": "f", "input": arguments}
    result = {"type": "tool_result", "tool_use_id": "a", "content": "ok"}
    for imported in (
        from_openai([assistant(tool_calls=[chat_call("a", arguments)]), tool("a")]),
        from_anthropic([assistant([block]), user([result])]),
    ):
        assert imported.messages[0].tool_uses == (ToolUse("f", {"raw_arguments": arguments}),)
        assert len(imported.notes) == 1


@pytest.mark.parametrize("status", ["incomplete", "in_progress"])
@pytest.mark.parametrize("arguments", ["", " ", None])
def test_a_call_that_was_cut_before_its_arguments_cannot_be_run(status, arguments):
    call = {"type": "function_call", "call_id": "a", "name": "rm", "arguments": arguments}
    with pytest.raises(HistoryError, match=r"message 1 .*'rm' were cut off"):
        from_openai([user(), call | {"status": status}])
    [message] = from_openai([call | {"status": "completed"}]).messages
    assert message.tool_uses == (ToolUse("rm", {}),)


@pytest.mark.parametrize(
    "message",
    [
        assistant(reasoning_text="Hmm."),
        assistant([{"type": "reasoning", "text": "Hmm."}]),
        assistant([{"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hmm."}]}]),
    ],
)
def test_the_reasoning_of_copilot_and_databricks_is_thinking(message):
    assert from_openai([message]) == ImportedHistory([AssistantMessage([Thinking("Hmm.")])])


def test_refusals_are_text():
    message = assistant([{"type": "refusal", "refusal": "No."}], refusal="Never.")
    assert only_content(from_openai([message])) == [Text("No."), Text("Never.")]


def test_older_and_free_text_calls():
    old = [
        assistant(function_call={"name": "f", "arguments": ""}),
        {"role": "function", "name": "f"},
    ]
    expected = [AssistantMessage([], [ToolUse("f", {})]), ToolResults([ToolResult([])])]
    assert from_openai(old).messages == expected
    item = {"type": "custom_tool_call", "call_id": "a", "name": "sh", "input": "ls"}
    call = {"type": "custom", "id": "a", "custom": {"name": "sh", "input": "ls"}}
    for entry in (item, assistant(tool_calls=[call])):
        imported = from_openai([entry])
        assert imported.messages == [AssistantMessage([], [ToolUse("sh", {"input": "ls"})])]
        assert len(imported.notes) == 1


FOUND = {"type": "web_search_tool_result", "content": [{"url": URL, "encrypted_content": "x"}]}


@pytest.mark.parametrize(
    ("read", "entry", "text"),
    [
        (
            from_anthropic,
            assistant([FOUND]),
            f'[{FOUND["type"]}: {{"content":[{{"url":"{URL}"}}]}}]',
        ),
        (
            from_anthropic,
            user([{"type": "image", "source": {"type": "file", "file_id": "f"}}]),
            '[image: {"source":{"type":"file","file_id":"f"}}]',
        ),
        (from_openai, {"type": "mcp_call", "output": "4"}, '[mcp_call: {"output":"4"}]'),
        (
            from_openai,
            user([{"type": "input_file", "file_id": "f"}]),
            '[input_file: {"file_id":"f"}]',
        ),
        (from_openai, user("", name="Ann"), '[speaker: {"name":"Ann"}]'),
    ],
)
def test_what_has_no_neutral_form_is_labelled_and_noted(read, entry, text):
    imported = read([entry])
    assert only_content(imported) == [Text(text)]
    [note] = imported.notes
    assert note.startswith("message 0: ")


@pytest.mark.parametrize(
    ("read", "entry", "cause"),
    [
        (from_openai, "Hi", "a str, not a dict"),
        (from_openai, {"content": "Hi"}, "lacks 'role'"),
        (from_openai, {"role": "model"}, "'model' is unknown"),
        (from_openai, user({"a": 1}), "neither a string nor a list"),
        (from_openai, user([{"type": "input_audio"}]), "'input_audio' has no neutral form"),
        (from_openai, assistant(audio={"id": "a"}), "'audio' has no neutral form"),
        (from_openai, {"type": "item_reference", "id": "a"}, "'item_reference'"),
        (from_openai, assistant(tool_calls=[chat_call("a", '{"a":')]), "'f' are not JSON"),
        (from_openai, assistant(tool_calls=[chat_call("a", "[]")]), "not a JSON object"),
        (from_openai, user([{"type": "input_image", "image_url": URL}], role="system"), "Image"),
        (from_openai, anthropic_round([("a", {})], [])[0], "'tool_use'"),
        (from_anthropic, assistant("A", tool_calls=[chat_call("a")]), "from_openai"),
        (from_anthropic, user([{"type": "text"}]), "lacks 'text'"),
        (from_anthropic, user([{"type": "hologram"}]), "'hologram'"),
        (from_openai, {"role": "system", "text": "Be safe"}, "'text' is unknown"),
        (from_openai, user("", parts=[{"type": "text", "text": "Hi"}]), "'parts' is unknown"),
        (from_openai, user(None, utterance="Hi"), "'utterance' is unknown"),
        (from_openai, user(None, tool_calls=[chat_call("a")]), "'tool_calls' is unknown"),
        (from_openai, assistant(text="A", tool_calls=[chat_call("a")]), "'text' is unknown"),
        (from_openai, {"role": "tool", "tool_call_id": "a", "output": "4"}, "'output' is unknown"),
        (from_openai, assistant(function_call={"name": "f", "args": {"a": 1}}), "'args'"),
        (from_anthropic, user([], parts=["Hi"]), "'parts' is unknown"),
        (from_anthropic, user([{"type": "tool_result", "text": "4"}]), "'text' is unknown"),
    ],
)
def test_what_cannot_be_imported_names_its_place(read, entry, cause):
    with pytest.raises(HistoryError, match=f"message 1 .*{cause}") as caught:
        read([user(), entry])
    assert caught.value.message_index == 1


@pytest.mark.parametrize("read", [from_openai, from_anthropic])
def test_a_whole_request_is_not_a_list(read):
    with pytest.raises(HistoryError, match="list of messages"):
        read({"messages": [user()]})


def test_sdk_objects_at_any_depth():
    calls, expected = [("a", {"n": 0})], neutral_round(1)[:1]
    [message] = chat_round(calls, [])
    assert from_openai([chat.ChatCompletionMessage(**message)]).messages == expected
    text = responses.ResponseOutputText(type="output_text", text="On it.", annotations=[])
    call = responses.ResponseFunctionToolCall(**responses_round(calls, [])[1])
    assert from_openai(iter([assistant([text]), call])).messages == expected
    text, call = anthropic_round(calls, [])[0]["content"]
    blocks = (anthropic.TextBlock(**text), anthropic.ToolUseBlock(**call))
    assert from_anthropic([assistant(blocks)]).messages == expected


def test_the_result_shares_nothing_with_the_list():
    given = {"items": [None]}
    imported = from_anthropic(anthropic_round([("a", given)], []))
    given["items"].clear()
    assert imported.messages[0].tool_uses[0].input == {"items": [None]}


def objects_in(value):
    if isinstance(value, dict):
        yield value
    for child in [*value.values()] if isinstance(value, dict) else value:
        if isinstance(child, dict | list):
            yield from objects_in(child)


def entries_of(case):
    return case["body"].get("messages") or case["body"]["input"]


def import_case(case):
    if case["protocol"] == "anthropic-messages":
        return from_anthropic(entries_of(case), case["body"].get("system"))
    return from_openai(entries_of(case), case["body"].get("instructions"))


@corpus.each("requests")
def test_every_recorded_request_imports_whole(case):
    before = copy.deepcopy(case)
    imported = import_case(case)
    assert case == before
    check_order(imported.messages)  # Not `validate`: the corpus shortens its images.
    assert loads(dumps(imported.messages)) == imported.messages

    blocks = [block for message in imported.messages for block in blocks_of(message)]
    said = "".join([imported.system_prompt, *(b.text for b in blocks if isinstance(b, Text))])
    thought = "".join(block.text for block in blocks if isinstance(block, Thinking))
    calls = 0
    for found in objects_in(entries_of(case)):
        kind = found.get("type")
        calls += kind in ("tool_use", "function_call") or "function" in found
        for key in ("content", "output", "text", "thinking", "summary", "reasoning_content"):
            if isinstance(text := found.get(key), str) and text.strip():
                is_thought = key in ("thinking", "summary", "reasoning_content")
                assert text in (thought if is_thought else said + thought)
                assert not (is_thought and text in said)
    turns = [message for message in imported.messages if isinstance(message, AssistantMessage)]
    assert calls == sum(len(turn.tool_uses) for turn in turns)


@corpus.needed
@given(data=st.data())
def test_a_damaged_list_imports_or_is_a_history_error(data):
    case = copy.deepcopy(data.draw(st.sampled_from(RECORDED)))
    target = data.draw(st.sampled_from([found for found in objects_in(entries_of(case)) if found]))
    key = data.draw(st.sampled_from([*target]))
    target[key] = data.draw(st.sampled_from([None, 1, "x", [], [1], [{}], {}, {"type": []}]))
    with suppress(HistoryError):
        imported = import_case(case)
        assert loads(dumps(imported.messages)) == imported.messages


@corpus.needed
@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_every_recorded_request_can_go_to_any_protocol(protocol):
    async with FakeProvider() as provider:
        model = provider.model(protocol)
        for case in json.loads(SHORTENED.sub("", json.dumps(RECORDED))):
            imported = import_case(case)
            generation = model.generate(imported.messages, system_prompt=imported.system_prompt)
            assert (await generation.output()).text == "OK"

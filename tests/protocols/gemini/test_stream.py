"""How Gemini's replies are read, judged and sent back."""

import json

import pytest

import mycomodel as myco
from mycomodel import MalformedResponseError, NetworkError, RefusalError, ToolUse
from tests.protocols.gemini.support import (
    PNG,
    STAND_IN,
    answered,
    call,
    chunk,
    codec,
    read,
    sent_back,
    stream,
)
from tests.support import ASK, COMPLETIONS, sent, sse
from tests.support import codec as other_codec

CODE = {"executableCode": {"language": "PYTHON", "code": "1"}}
IMAGE = {"inlineData": {"mimeType": "image/png", "data": PNG}}
OPEN = call(willContinue=True)
CLOSE = {"functionCall": {}}
OVERLOADED = {"error": {"code": 503, "message": "Overloaded", "status": "UNAVAILABLE"}}


def partial(path, **value):
    return {"functionCall": {"partialArgs": [{"jsonPath": path, **value}], "willContinue": True}}


def signed(text, signature, **fields):
    return {"text": text, "thoughtSignature": signature, **fields}


@pytest.mark.parametrize(
    ("body", "kind", "said"),
    [
        (sse(chunk("So")), NetworkError, "ended before"),
        (sse(chunk("So"), "[DONE]"), NetworkError, "ended before"),
        (stream("So", stop="FINISH_REASON_UNSPECIFIED"), NetworkError, "ended before"),
        (stream("So", CODE), NetworkError, "ended before"),
        (stream("So") + sse(chunk(" far")), NetworkError, "ended before"),
        (stream("So") + sse(OVERLOADED), myco.ExecutionError, "Overloaded"),
        (stream("So") + json.dumps(OVERLOADED, indent=2).encode(), myco.ExecutionError, "Overl"),
        (sse(chunk("So"), {"message": "Upstream failed"}), myco.ExecutionError, "Upstream"),
        (stream("So", stop="OTHER"), myco.ExecutionError, "OTHER"),
        (stream("So", stop="SAFETY") + stream("on"), RefusalError, "SAFETY"),
        (stream(stop="IMAGE_RECITATION", finishMessage="Copied"), RefusalError, "Copied"),
        (sse({"promptFeedback": {"blockReason": "OTHER"}}), RefusalError, "blocked for OTHER"),
        (stream(call(), stop="UNEXPECTED_TOOL_CALL"), MalformedResponseError, "UNEXPECTED"),
        (stream(call(), stop="TOO_MANY_TOOL_CALLS"), MalformedResponseError, "TOO_MANY"),
        (stream(stop="NO_IMAGE", finishMessage="Why"), MalformedResponseError, "Why"),
        (stream("So", stop="CONTINUATION"), MalformedResponseError, "no token"),
        (stream("So", {"hologram": {"id": 1}}), MalformedResponseError, "hologram"),
        (stream(call(arguments={"a": 1})), MalformedResponseError, "arguments"),
        (stream(call(args="{}")), MalformedResponseError, "malformed"),
        (stream(call(args={"a": float("nan")})), MalformedResponseError, "holds"),
        (stream(call(name="")), MalformedResponseError, "no name"),
        (stream(OPEN, partial("$.a", numberValue=1)), MalformedResponseError, "never closed"),
        (stream(OPEN, OPEN, CLOSE), MalformedResponseError, "another call"),
        (stream(OPEN, partial("$.a[9]", boolValue=True)), MalformedResponseError, "impossible"),
        (stream(OPEN, partial("a", boolValue=True)), MalformedResponseError, "impossible"),
        (
            stream(OPEN, partial("$.a", stringValue="x", willContinue=True), CLOSE),
            MalformedResponseError,
            "ended inside",
        ),
        (
            stream({"inlineData": {"mimeType": "audio/wav", "data": PNG}}),
            MalformedResponseError,
            "audio/wav",
        ),
        (stream("So", index=1), MalformedResponseError, "several candidates"),
        (
            sse(*(chunk("So") | {"responseId": id} for id in "aab")) + stream("."),
            MalformedResponseError,
            "second reply",
        ),
    ],
)
def test_a_reply_that_is_not_good_fails(body, kind, said):
    error = read(body)
    assert isinstance(error, kind), error
    assert said in str(error)


def test_an_empty_reply_is_good_only_if_nothing_was_counted():
    assert read(stream()).content == ()
    counted = chunk(finishReason="STOP") | {"usageMetadata": {"candidatesTokenCount": 80}}
    assert "never arrived" in str(read(sse(counted)))


@pytest.mark.parametrize("stop", ["STOP", "stop", "END_TURN"])
def test_output_after_any_normal_reason_needs_another(stop):
    cut = stream("So", stop=stop) + sse(chunk(" far"))
    assert isinstance(read(cut), NetworkError)
    assert read(cut + stream(".")).text == "So far."


BARE = {"trafficType": "ON_DEMAND"}
COUNTED = {"promptTokenCount": 5, "candidatesTokenCount": 2, "cacheTokensDetails": []}


@pytest.mark.parametrize(
    ("reports", "usage", "raw"),
    [
        ([BARE, BARE, BARE], None, BARE),
        ([BARE, COUNTED, None], myco.TokenUsage(5, 2), COUNTED | BARE),
        ([BARE, BARE, COUNTED | BARE], myco.TokenUsage(5, 2), COUNTED | BARE),
        ([{"promptTokenCount": 9}, "odd", COUNTED], myco.TokenUsage(5, 2), COUNTED),
        ([None, COUNTED, BARE], myco.TokenUsage(5, 2), COUNTED | BARE),
        ([None, [], {"promptTokenCount": "5"}], myco.TokenUsage(5, 0), {"promptTokenCount": "5"}),
    ],
)
def test_the_last_report_with_counts_holds(reports, usage, raw):
    chunks = [chunk("So"), chunk(" far"), chunk(".", finishReason="STOP")]
    body = sse(*(c | {"usageMetadata": r} for c, r in zip(chunks, reports, strict=True)))
    output = read(body)
    assert (output.text, output.usage, output.response.raw_usage) == ("So far.", usage, raw)


def test_of_several_candidates_that_were_asked_for_the_first_is_read():
    reader = codec(extra_body={"generationConfig": {"candidateCount": 2}})
    assert read(stream("No", index=1) + stream("Yes"), reader).text == "Yes"


def test_another_protocol_names_this_one():
    assert "gemini-generate-content" in str(read(stream("So"), other_codec(COMPLETIONS)))


def test_a_whole_reply_with_its_metadata_and_log_probabilities():
    tokens = [{"token": "So", "logProbability": -0.25}, {"token": "."}]
    logprobs = {"chosenCandidates": tokens, "topCandidates": [{"candidates": tokens}]}
    searched = {"webSearchQueries": ["so"]}
    reply = chunk("So.", finishReason="STOP", logprobsResult=logprobs, groundingMetadata=searched)
    usage = {"promptTokenCount": "5", "candidatesTokenCount": 2.0, "serviceTier": "flex"}
    reply |= {"usageMetadata": usage, "responseId": "r", "modelVersion": "served"}
    output = read(json.dumps(reply).encode(), codec("tuned"), logprobs=2)
    assert (output.text, output.model, output.usage) == ("So.", "served", myco.TokenUsage(5, 2))
    assert [(t.token, t.logprob, len(t.alternatives)) for t in output.logprobs] == [
        ("So", -0.25, 2),
        (".", 0, 0),
    ]
    assert (output.response.id, output.response.raw_usage) == ("r", usage)
    assert output.response.metadata == {"service_tier": "flex", "grounding": searched}


def test_paths_in_every_notation():
    values = (
        partial("$['it\\'s \"a\"'][0].b", nullValue=None),
        partial('$["x.y"]', numberValue=3),
        partial("$.é", boolValue=False),
    )
    expected = {'it\'s "a"': [{"b": None}], "x.y": 3, "é": False}
    assert read(stream(OPEN, *values, CLOSE)).tool_uses == (ToolUse("weather", expected),)


@pytest.mark.parametrize(
    "parts",
    [
        [signed("É", "a"), {"text": " b"}, signed(" c", "b"), signed("", "c")],
        [signed("Hm", "a", thought=True)],
        [signed(" ", "a"), CODE | {"thoughtSignature": "b"}, {"text": "So"}],
        [{"text": "<think>Hm</think> So"}, signed("", "a")],
        [IMAGE | {"thought": True, "thoughtSignature": "a"}, IMAGE | {"thoughtSignature": "b"}],
        [call(signature="a", args={}, id="same"), call(args={}, id="same"), signed("", "b")],
    ],
)
def test_signed_parts_go_back_as_they_came(parts):
    assert sent_back(read(stream(*parts))) == parts


def test_a_generated_image_is_shown_without_its_drafts_and_goes_back_once():
    output = read(stream(IMAGE | {"thought": True}, "Here", IMAGE | {"thoughtSignature": "a"}))
    assert output.content == (myco.Text("Here"), myco.Image(f"data:image/png;base64,{PNG}"))
    assert str(sent(codec(), [*ASK, *answered(output.message)])).count(PNG) == 1


def test_the_steps_of_reading_a_video_are_not_sent_back():
    steps = {"toolCall": {"id": "1"}, "thoughtSignature": "a"}, {"thoughtSignature": "b"}
    assert sent_back(read(stream(*steps, signed("So", "c")))) == [signed("So", "c")]


def test_an_id_that_is_repeated_costs_no_signature():
    turns = [read(stream(call(signature=each, id="same"))).message for each in "ab"]
    contents = sent(codec(), [*ASK, *answered(turns[0]), *answered(turns[1])])["contents"]
    assert [content["parts"][0]["thoughtSignature"] for content in contents[1::2]] == ["a", "b"]
    assert [c["parts"][0]["functionResponse"]["id"] for c in contents[2::2]] == ["same", "same"]


def test_an_unsigned_call_in_a_replayed_turn_gets_the_stand_in():
    assert sent_back(read(stream(call(id="1")))) == [call(signature=STAND_IN, id="1", args={})]


def support(start, end, text, *indices):
    segment = {"startIndex": start, "endIndex": end, "text": text}
    return {"segment": segment, "groundingChunkIndices": indices}


def cited(output):
    return [
        (each.url, each.end_index and block.text[each.start_index : each.end_index])
        for block in output.content
        for each in block.citations
    ]


def sources(*urls):
    return [{"web": {"uri": url}} for url in urls]


def test_citations_are_at_character_offsets_whatever_the_server_counted():
    supports = [
        support(5, 11, "pleut.", 0),
        support(1, 2, "Oui", 1),
        support(0, 3, "not said", 2),
        support(9, 9, None, 9, -1),
        "odd",
    ]
    grounding = {"groundingChunks": sources("b", "c", "d"), "groundingSupports": supports}
    quotes = {"citationSources": [{"endIndex": 4, "uri": "e"}, {"endIndex": 1, "uri": "f"}, {}]}
    early = sse(chunk("😀 pleut. ", groundingMetadata={"groundingChunks": sources("a")}))
    output = read(early + stream("Oui", groundingMetadata=grounding, citationMetadata=quotes))
    spans = ["pleut.", "Oui", None, None, "😀", None]
    assert cited(output) == list(zip("abcdef", spans, strict=True))


def test_a_citation_across_blocks_is_divided_among_them():
    grounding = {"groundingChunks": sources("a"), "groundingSupports": [support(3, 8, "ab cd", 0)]}
    output = read(stream("é ab", CODE, " cd.", groundingMetadata=grounding))
    assert cited(output) == [("a", "ab"), ("a", " cd")]


@pytest.mark.parametrize("error", [{"errors": ["Oops"]}, {"base_resp": {"status_code": 1000}}])
def test_an_error_on_the_last_chunk_fails_the_reply(error):
    failure = read(sse(chunk("Do"), chunk(" go", finishReason="STOP") | error))
    assert isinstance(failure, myco.ExecutionError)


def test_a_part_with_text_and_other_data_loses_neither():
    code = {"executableCode": {"language": "PYTHON", "code": "1"}}
    assert sent_back(read(stream({"text": "So", **code}, "Done")))[:2] == [{"text": "So"}, code]
    for part in ({"text": "So", "fileData": {"fileUri": "gs://a"}}, call() | code):
        assert isinstance(read(stream(part)), MalformedResponseError)

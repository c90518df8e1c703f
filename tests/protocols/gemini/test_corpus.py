"""Recorded Gemini traffic."""

import json
import random

import pytest

import mycomodel as myco
from tests.protocols.gemini.support import answered, codec, events_in, read, sent_back
from tests.support import ASK, corpus, decode, outcome, sent, thinking_of

pytestmark = corpus.needed


def each(name, keep=lambda case: True):
    return corpus.each(name, keep, folder="corpus-gemini")


def codec_for(case):
    return codec(case["model"], case["provider"])


def is_good(case):
    return not {"refusal", "broken-tool-call"} & set(case["tags"])


def candidates_in(case):
    return [each for event in events_in(corpus.body(case)) for each in event.get("candidates", ())]


@each("streams")
def test_stream(case):
    expected, result = case["expected"], read(corpus.body(case), codec_for(case))
    if "failure" in expected:
        assert isinstance(result, myco.MalformedResponseError)
        return
    if "refusal" in case["tags"]:
        assert isinstance(result, myco.RefusalError)
        assert expected["wire_stop"] in str(result)
        assert result.partial_text == expected["text"]
        return
    assert isinstance(result, myco.GenerateOutput), result
    assert result.text == expected["text"]
    assert thinking_of(result) == expected["thinking"]
    assert [{"name": c.name, "input": c.input} for c in result.tool_uses] == expected["tool_uses"]
    assert result.turn_end_reason == expected["stop"]
    assert result.raw_end_reason == expected["wire_stop"]
    assert {name: getattr(result.usage, name) for name in expected["usage"]} == expected["usage"]
    assert result.response.id == events_in(corpus.body(case))[-1]["responseId"]
    assert ("image" in case["tags"]) == any(isinstance(b, myco.Image) for b in result.content)


@each("streams", lambda case: "citations" in case["tags"])
def test_citations_span_the_text_that_the_server_quoted(case):
    output = read(corpus.body(case), codec_for(case))
    spanned = {
        block.text[each.start_index : each.end_index]
        for block in output.content
        if isinstance(block, myco.Text)
        for each in block.citations
        if each.end_index
    }
    grounding = [each.get("groundingMetadata", {}) for each in candidates_in(case)]
    supports = [support for each in grounding for support in each.get("groundingSupports", ())]
    assert spanned == {support["segment"]["text"] for support in supports}


@each("streams")
def test_where_the_bytes_are_split_changes_nothing(case):
    reader, body = codec_for(case), corpus.body(case)
    whole = decode(reader, body)
    cuts = sorted(random.Random(0).sample(range(len(body)), min(len(body), 3000)))
    events = decode(reader, [body[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)])
    assert events[:-1] == whole[:-1]
    assert repr(events[-1]) == repr(whole[-1])


@each("streams")
def test_a_cut_stream_never_passes_for_a_shorter_reply(case):
    reader, body = codec_for(case), corpus.body(case)
    whole = read(body, reader)
    line_ends = [n + 1 for n in range(len(body)) if body[n] == ord("\n")]
    for cut in {*random.Random(0).sample(range(len(body)), 15), *line_ends[-40:], len(body) - 1}:
        result = read(body[:cut], reader)
        if isinstance(result, myco.GenerateOutput):
            assert isinstance(whole, myco.GenerateOutput), cut
            assert result.message == whole.message, cut


def damaged(body, rng):
    """Harm that a reader can see, unlike a changed letter or an event that is lost whole."""
    lines = body.splitlines(keepends=True)
    for place in rng.choices([n for n, line in enumerate(lines) if line.strip()], k=3):
        before, line, after = b"".join(lines[:place]), lines[place], b"".join(lines[place + 1 :])
        at = rng.randrange(6, len(line.rstrip()))
        error = json.dumps({"error": {"code": 503, "message": "Overloaded"}}, indent=2).encode()
        for harmed in (
            line[:at] + b"\n",
            line[at:].lstrip(b": "),  # With a colon first it would be a comment.
            line[:at] + b"\r\n\r\n" + line[at:],
            line[6:],
            line.rstrip(),
            b"<html>502 Bad Gateway</html>\n\n",
            error + b"\n",
            line[:at] + error,
            *(
                line.replace(b'"%s":' % name, b'"x%s":' % name[1:])
                for name in (b"candidates", b"content", b"parts", b"functionCall", b"args")
            ),
            line.replace(b'"parts": [{"text":', b'"parts": [{"xext":'),
            line.replace(b'"stringValue":', b'"xtringValue":'),
        ):
            yield before + harmed + after


@each("streams", is_good)
def test_a_damaged_stream_gives_the_whole_reply_or_a_failure(case):
    reader, body = codec_for(case), corpus.body(case)
    whole = read(body, reader)

    for harmed in damaged(body, random.Random(0)):
        result = read(harmed, reader)
        if isinstance(result, myco.GenerateOutput):
            assert (result.text, result.tool_uses) == (whole.text, whole.tool_uses)


def signed(parts):
    """For each signature, the kind of its part and the part's text."""
    return [
        (part["thoughtSignature"], part.keys() - {"thought"}, part.get("text"))
        for part in parts
        if "thoughtSignature" in part
    ]


@each("streams", lambda case: is_good(case) and case["expected"]["opaque"])
def test_each_signature_returns_on_its_part_and_only_to_its_origin(case):
    origin = codec_for(case)
    output = read(corpus.body(case), origin)
    came = [part for each in candidates_in(case) for part in each["content"].get("parts", ())]
    back = sent_back(output, origin)
    assert signed(back) == signed(came)
    assert [signature for signature, *_ in signed(back)] == case["expected"]["opaque"]
    assert "".join(p.get("text", "") for p in back if not p.get("thought")) == output.text
    other_host = {"gemini": "vertex", "vertex": "gemini"}[case["provider"]]
    for other in (codec(case["model"], other_host), codec("gemini-3.9-flash", case["provider"])):
        body = json.dumps(sent(other, [*ASK, *answered(output.message)]))
        assert not any(signature in body for signature in case["expected"]["opaque"])


@each("errors")
def test_error(case):
    status, body = case["status"], case["body"]
    events = decode(codec_for(case), body.encode(), status=status, headers=case["headers"])
    error, said = outcome(events), json.loads(body)["error"]
    kind = myco.RateLimitError if status == 429 else myco.ExecutionError
    if "API_KEY_INVALID" in body:
        kind = myco.AuthenticationError
    elif "input token count" in body:
        kind = myco.RequestTooLargeError
    assert (type(error), error.status, error.retryable) == (kind, status, status == 429)
    assert said["message"].strip()[:40] in str(error)
    if status == 429:
        [delay] = [each["retryDelay"] for each in said["details"] if "retryDelay" in each]
        assert error.retry_after == pytest.approx(float(delay[:-1]), abs=1)

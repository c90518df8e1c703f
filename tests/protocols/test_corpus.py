"""Real recorded streams and errors."""

import json
import random

import pytest

import mycomodel as myco
from mycomodel import history
from tests.support import ASK, PROTOCOLS, codec, corpus, decode, outcome, sent, thinking_of

pytestmark = corpus.needed


def split(body, seed):
    rng = random.Random(seed)
    cuts = sorted(rng.sample(range(len(body)), min(len(body), 300)))
    return [body[a:b] for a, b in zip([0, *cuts], [*cuts, len(body)], strict=True)]


def last_usage(body):
    lines = (line[5:] for line in body.splitlines() if line.startswith(b"data:") and b"{" in line)
    return [usage for line in lines if (usage := json.loads(line).get("usage"))][-1]


def codec_for(case):
    asked = {"n": 2} if "several-choices" in case["tags"] else None
    return codec(case["protocol"], extra_body=asked)


def with_think_block_moved(expected):
    """The corpus leaves an opening `<think>` block in the text."""
    if not (text := expected.get("text", "").lstrip()).startswith("<think>"):
        return expected
    thought, _, answer = text.removeprefix("<think>").partition("</think>")
    return expected | {"text": answer.lstrip(), "thinking": expected["thinking"] + thought.lstrip()}


@corpus.each("streams")
def test_stream(case):
    expected, body = with_think_block_moved(case["expected"]), corpus.body(case)
    result = outcome(decode(codec_for(case), body))
    if {"item:apply_patch_call", "item:mcp_approval_request"} & set(case["tags"]):
        assert isinstance(result, myco.MalformedResponseError)
        assert "the client must answer" in str(result)
        return
    if "failure" in expected:
        broken_call = "broken-tool-call" in case["tags"]
        assert isinstance(
            result, myco.MalformedResponseError if broken_call else myco.ExecutionError
        )
        assert not result.retryable
        return
    if "refusal" in case["tags"]:
        assert isinstance(result, myco.RefusalError)
        assert result.partial_text == expected["text"]
        return
    assert isinstance(result, myco.GenerateOutput), result
    assert result.text == expected["text"]
    assert thinking_of(result) == expected["thinking"]
    assert [{"name": c.name, "input": c.input} for c in result.tool_uses] == expected["tool_uses"]
    assert result.turn_end_reason == expected["stop"]
    assert result.raw_end_reason == expected["wire_stop"]
    if "citations" in case["tags"]:
        assert any(block.citations for block in result.content if isinstance(block, myco.Text))
    if "item:image_generation_call" in case["tags"]:
        assert any(isinstance(block, myco.Image) for block in result.content)

    usage, counts = result.usage, expected["usage"]
    if counts is None:
        assert usage is None
    elif "usage-total-mismatch" in case["tags"]:
        assert usage.input_tokens + usage.output_tokens == last_usage(body)["total_tokens"]
    else:
        if "cached-exceeds-input" in case["tags"]:
            counts = counts | {
                "input_tokens": counts["input_tokens"] + counts["cached_input_tokens"]
            }
        assert {name: getattr(usage, name) for name in counts} == counts
        assert usage.reasoning_tokens <= usage.output_tokens


@corpus.each("streams")
def test_where_the_bytes_are_split_changes_nothing(case):
    reader, body = codec_for(case), corpus.body(case)
    whole = decode(reader, body)
    splits = [split(body, seed) for seed in range(2)]
    if len(body) < 4000:
        splits.append([body[n : n + 1] for n in range(len(body))])
    for chunks in splits:
        events = decode(reader, chunks)
        assert events[:-1] == whole[:-1]
        assert repr(events[-1]) == repr(whole[-1])


@corpus.each("streams")
def test_a_cut_stream_never_passes_for_a_shorter_reply(case):
    reader, body = codec_for(case), corpus.body(case)
    whole = outcome(decode(reader, body))
    line_ends = [n for n in range(max(0, len(body) - 20_000), len(body)) if body[n] in b"\r\n"]
    cuts = {*random.Random(0).sample(range(len(body)), 15), *line_ends[-20:], len(body) - 1}
    for cut in cuts:
        result = outcome(decode(reader, body[:cut]))
        if isinstance(result, myco.GenerateOutput):
            assert isinstance(whole, myco.GenerateOutput), cut
            assert result.message == whole.message, cut


def has_opaque_and_answer(case):
    expected = case["expected"]
    answered = expected.get("text", "").strip() or expected.get("tool_uses")
    return expected.get("opaque") and answered and "refusal" not in case["tags"]


@corpus.each("streams", has_opaque_and_answer)
def test_opaque_values_return_to_their_origin_and_reach_no_other(case):
    origin = codec(case["protocol"])
    output = outcome(decode(origin, corpus.body(case)))
    results = [myco.ToolResult("ok") for _ in output.tool_uses]
    after = myco.ToolResults(results) if results else myco.UserMessage("And?")
    stored = history.loads(history.dumps([*ASK, output.message, after]))

    choices = [case["expected"]["opaque"], case.get("also_valid", {}).get("opaque", [])]
    body = json.dumps(sent(origin, stored))
    assert any(values and all(value in body for value in values) for values in choices)
    others = [codec(protocol, base_url="http://127.0.0.2:9/v1") for protocol in PROTOCOLS]
    for other in [*others, codec(case["protocol"], api_id="another")]:
        body = json.dumps(sent(other, stored))
        assert not any(value in body for values in choices for value in values)


OVERFLOWS = (
    "prompt is too long",
    "prompt too long",
    "maximum context length",
    "exceeds the available context size",
    "exceeds the context window",
    "total length of all messages is too long",
)
LASTING = ("is not supported", "requires --jinja", "Cannot use both", "Context size has been")


@corpus.each("errors")
def test_error(case):
    status, body = case["status"], case["body"]
    events = decode(codec(case["protocol"]), body.encode(), status=status, headers=case["headers"])
    error = outcome(events)
    recovery = myco.Recovery.RETRY
    if any(phrase in body for phrase in OVERFLOWS):
        kind, recovery = myco.RequestTooLargeError, myco.Recovery.OMIT_LAST_MESSAGE
    elif "required following item" in body:
        kind, recovery = myco.ReplayRefusedError, myco.Recovery.DROP_REPLAY
    elif (
        status in (401, 403) and "multimodal_not_enabled" not in body
    ) or "Incorrect API key" in body:
        kind = myco.AuthenticationError
    else:
        kind = {402: myco.QuotaError, 429: myco.RateLimitError}.get(status, myco.ExecutionError)
    assert len(events) == 1
    assert (type(error), error.recovery(), error.status) == (kind, recovery, status)
    lasting = any(phrase in body for phrase in LASTING)
    assert error.retryable == (status == 429 or (status >= 500 and not lasting))
    assert str(error).startswith(f"key: HTTP {status}: ")
    assert "no message" not in str(error)
    assert len(str(error)) < 1200
    if "retry-after" in case["headers"]:
        assert error.retry_after == pytest.approx(float(case["headers"]["retry-after"]))

"""Real recorded Bedrock traffic."""

import json
import random
from urllib.parse import quote

import mycomodel as myco
from mycomodel import history
from mycomodel.testing.fake.engine import Engine
from mycomodel.testing.fake.servers import SERVERS
from mycomodel.testing.script import Player
from tests.protocols.converse.support import answered, codec, decode, result_of
from tests.protocols.test_corpus import with_think_block_moved
from tests.support import ASK, corpus, outcome, sent, thinking_of

pytestmark = corpus.needed

FOLDER = "corpus-bedrock"
each_stream = corpus.each("streams", folder=FOLDER)


def model_of(case):
    return case["model"] or "us.anthropic.claude-sonnet-4-6"


def assert_as_expected(output, case):
    expected = with_think_block_moved(case["expected"])
    assert isinstance(output, myco.GenerateOutput), output
    assert (output.text, thinking_of(output)) == (expected["text"], expected["thinking"])
    assert [{"name": c.name, "input": c.input} for c in output.tool_uses] == expected["tool_uses"]
    assert (output.turn_end_reason, output.raw_end_reason) == (
        expected["stop"],
        expected["wire_stop"],
    )
    assert {name: getattr(output.usage, name) for name in expected["usage"]} == expected["usage"]
    if "citations" in case["tags"]:
        cited = [b for b in output.content if isinstance(b, myco.Text) and b.citations]
        assert cited
        assert all(block.text for block in cited)

    stored = history.loads(history.dumps([*ASK, *answered(output.message)]))
    returned = json.dumps(sent(codec(model_of(case)), stored))
    assert returned.count('"reasoningContent"') == len(expected["opaque"])
    assert all(value in returned for value in expected["opaque"])
    assert "reasoningContent" not in json.dumps(sent(codec("us.anthropic.claude-other"), stored))


def pieces(body, rng):
    cuts = sorted(rng.sample(range(len(body)), min(len(body), 100)))
    return [body[a:b] for a, b in zip([0, *cuts], [*cuts, len(body)], strict=True)]


def frame_ends(body):
    end = 0
    while end < len(body):
        yield (end := end + int.from_bytes(body[end : end + 4]))


@each_stream
def test_stream(case):
    assert_as_expected(result_of(corpus.body(case), model_of(case)), case)


@corpus.each("requests", lambda case: case.get("reply"), FOLDER)
def test_whole_reply(case):
    chunks = pieces(case["reply"].encode(), random.Random(0))
    headers = {"content-type": "application/json"}
    assert_as_expected(result_of(chunks, model_of(case), headers=headers), case)
    cut = result_of(case["reply"].encode().rstrip()[:-1], model_of(case), headers=headers)
    assert isinstance(cut, myco.NetworkError)


@each_stream
def test_where_the_bytes_are_split_changes_nothing(case):
    body = corpus.body(case)
    whole = decode(body)
    assert decode(pieces(body, random.Random(0))) == whole
    assert decode([body[n : n + 1] for n in range(len(body))]) == whole


@each_stream
def test_a_cut_is_a_failure_that_may_be_retried(case):
    body = corpus.body(case)
    cuts = {*random.Random(0).sample(range(1, len(body)), 10), *list(frame_ends(body))[-6:-1]}
    for cut in (*cuts, len(body) - 1):
        error = result_of(body[:cut])
        assert isinstance(error, myco.NetworkError), cut
        assert error.retryable


@each_stream
def test_a_flipped_bit_is_a_failure(case):
    body, rng = corpus.body(case), random.Random(0)
    for place in (0, 3, 7, 11, len(body) - 1, *rng.sample(range(len(body)), 15)):
        damaged = bytearray(body)
        damaged[place] ^= 1 << rng.randrange(8)
        assert isinstance(result_of(bytes(damaged)), myco.MalformedResponseError), place


@corpus.each("errors", folder=FOLDER)
def test_error(case):
    status, said = case["status"], json.loads(case["body"])["message"]
    events = decode(case["body"].encode(), status=status, headers=case["headers"])
    error = outcome(events)
    kind = myco.AuthenticationError if status == 403 else myco.ExecutionError
    assert type(error) is (myco.RequestTooLargeError if "Input Tokens Exceeded" in said else kind)
    assert (len(events), error.status, error.retryable) == (1, status, False)
    assert said in str(error)


@corpus.each("requests", folder=FOLDER)
def test_the_fake_accepts_a_recorded_request(case):
    engine = Engine(Player(None), SERVERS["bedrock"], check_signatures=False)
    path = f"/model/{quote(model_of(case), safe='')}/{case['operation']}"
    answer = engine.answer("", path, {}, json.dumps(case["body"]).encode())
    assert answer.status == 200, answer.pieces

"""Any bytes give valid parts or one failure."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mycomodel as myco
from mycomodel.testing.fake.converse.frames import frame, text_headers
from tests.fuzz import mutations
from tests.fuzz.checks import STATUSES, check_decoder, check_framings
from tests.fuzz.seeds import SEEDS
from tests.support import sse
from tests.support.replies import CHAT, OPENAI

each_protocol = pytest.mark.parametrize("seeds", SEEDS, ids=lambda s: s.protocol.value)
thorough = settings(max_examples=4 * settings.default.max_examples)

DRAWN = {"type": "image_generation_call", "result": "iVBORw0KGgo="}
WORDS = b'data|data:|data: |event:|event: error|id: 1|:| |\n|\n\n|\r|\r\n|[DONE]|{|}|{}|[|<|"'
bodies = st.lists(
    st.sampled_from([*WORDS.split(b"|"), b"\xef\xbb\xbf", "\u2028".encode()])
    | st.binary(max_size=4),
    max_size=40,
).map(b"".join)
EVENT = text_headers({":message-type": "event", ":event-type": "metadata"})
frames = st.builds(frame, st.binary(max_size=6).map(EVENT.__add__) | st.just(EVENT), bodies)
framed = st.lists(frames | st.binary(max_size=14), max_size=3).map(b"".join)
cuts = st.lists(st.integers(0, 5000), max_size=12)
headers = st.dictionaries(
    st.sampled_from(["content-type", "retry-after", "retry-after-ms", "location", "request-id"])
    | st.just("x-amzn-errortype"),
    st.text(max_size=20) | st.sampled_from(["1 Jan 99999 0:0 GMT", "http://[", "\udcff"]),
)


@thorough
@given(bodies | framed, cuts)
def test_the_parsers_agree_with_their_references(body, cuts):
    check_framings(body, cuts)
    check_framings(body, range(len(body)))


@each_protocol
@given(bodies | framed | st.binary(), cuts, st.just(200) | st.sampled_from(STATUSES), headers)
def test_arbitrary_responses(seeds, body, cuts, status, headers):
    check_decoder(seeds.protocol, body, cuts, status, headers)


@each_protocol
def test_the_seeds_are_good_replies(seeds):
    for body in seeds.bodies():
        result = check_decoder(seeds.protocol, body, headers=seeds.headers_for(body))
        assert isinstance(result, myco.GenerateOutput), result


@each_protocol
@thorough
@given(st.randoms(use_true_random=True), cuts, st.sampled_from([200] * 30 + STATUSES))
def test_spoiled_replies(seeds, random, cuts, status):
    body = mutations.spoiled(seeds, random.choice)
    check_decoder(seeds.protocol, body, cuts, status, seeds.headers_for(body))


@each_protocol
def test_the_text_null_in_place_of_any_list_or_object(seeds):
    """Lax decoding reads it as null, so a reader cannot trust the raw event's shape."""
    events = json.loads(json.dumps(seeds.streams[1]))
    for container, key in [*mutations.places(events)]:
        if isinstance(value := container[key], dict | list):
            container[key] = "null"
            check_decoder(seeds.protocol, seeds.write(events), headers=seeds.headers)
            container[key] = value


@pytest.mark.parametrize(
    ("speaker", "event"),
    [
        (CHAT, CHAT.choice({"images": [{"image_url": {"url": "a b/c"}}]})),
        (OPENAI, OPENAI.item(DRAWN | {"output_format": "a b"}, 0, "done")),
    ],
)
def test_an_image_that_could_not_be_sent_back_does_not_pass(speaker, event):
    check_decoder(speaker.protocol, speaker.stream([event], speaker.end()))


@pytest.mark.parametrize("blanks", [b" ", b"\n \t", b"\xef\xbb\xbf "])
def test_blanks_before_the_first_event_lose_nothing(blanks):
    body = blanks + sse(*CHAT.text("Hel", "lo"), *CHAT.end())
    assert check_decoder(CHAT.protocol, body, range(8)).text == "Hello"

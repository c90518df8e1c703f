"""Any bytes give valid parts or one failure."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mycomodel as myco
from tests.fuzz import mutations
from tests.fuzz.checks import STATUSES, check_decoder, check_parser
from tests.support import sse
from tests.support.replies import CHAT, OPENAI, SPEAKERS

each_speaker = pytest.mark.parametrize("speaker", SPEAKERS, ids=lambda s: s.protocol.value)
thorough = settings(max_examples=4 * settings.default.max_examples)

DRAWN = {"type": "image_generation_call", "result": "iVBORw0KGgo="}
WORDS = b'data|data:|data: |event:|event: error|id: 1|:| |\n|\n\n|\r|\r\n|[DONE]|{|}|{}|[|<|"'
bodies = st.lists(
    st.sampled_from([*WORDS.split(b"|"), b"\xef\xbb\xbf", "\u2028".encode()])
    | st.binary(max_size=4),
    max_size=40,
).map(b"".join)
cuts = st.lists(st.integers(0, 5000), max_size=12)
headers = st.dictionaries(
    st.sampled_from(["content-type", "retry-after", "retry-after-ms", "location", "request-id"]),
    st.text(max_size=20) | st.sampled_from(["1 Jan 99999 0:0 GMT", "http://[", "\udcff"]),
)


@thorough
@given(bodies, cuts)
def test_the_parser_agrees_with_the_standard(body, cuts):
    check_parser(body, cuts)
    check_parser(body, range(len(body)))


@each_speaker
@given(bodies | st.binary(), cuts, st.just(200) | st.sampled_from(STATUSES), headers)
def test_arbitrary_responses(speaker, body, cuts, status, headers):
    check_decoder(speaker.protocol, body, cuts, status, headers)


@each_speaker
def test_the_seeds_are_good_replies(speaker):
    bodies = [sse(*events) for events in mutations.streams(speaker)]
    bodies += [json.dumps(document).encode() for document in mutations.documents(speaker)]
    for body in bodies:
        assert isinstance(check_decoder(speaker.protocol, body), myco.GenerateOutput)


@each_speaker
@thorough
@given(st.randoms(use_true_random=True), cuts, st.sampled_from([200] * 30 + STATUSES))
def test_spoiled_replies(speaker, random, cuts, status):
    check_decoder(speaker.protocol, mutations.spoiled(speaker, random.choice), cuts, status)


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

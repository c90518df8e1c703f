"""The parser of AWS's event stream."""

import json
import struct
import uuid
from contextlib import suppress

import pytest
from botocore.eventstream import EventStreamBuffer
from hypothesis import given
from hypothesis import strategies as st

import mycomodel as myco
from mycomodel.protocols.framing.aws_event_stream import (
    MAX_HEADER_BYTES,
    MAX_PAYLOAD_BYTES,
    EventStreamParser,
)
from mycomodel.testing.fake.converse.frames import frame, text_headers, with_checksum

EVENT = text_headers({":message-type": "event", ":event-type": "e"})
VALUES = [b"", b"", b"1", b"22", b"4444", b"8" * 8, b"\0\2\xff\0", b"\0\2ok", b"\0" * 8]
OTHER_HEADERS = [
    b"\x02h%d%c%s" % (kind, kind, value)
    for kind, value in enumerate([*VALUES, uuid.UUID(int=1).bytes])
]


def parse(*chunks):
    parser = EventStreamParser()
    return [each for chunk in chunks for each in parser.feed(chunk)] + parser.flush()


@st.composite
def frames(draw):
    name = text_headers({":event-type": draw(st.text("abc", min_size=1))})
    others = draw(st.lists(st.sampled_from(OTHER_HEADERS), unique=True))
    headers = draw(st.permutations([name, text_headers({":message-type": "event"}), *others]))
    return frame(b"".join(headers), draw(st.binary()))


@given(st.lists(frames(), max_size=4).map(b"".join), st.integers(1, 200))
def test_it_reads_what_botocore_reads_in_chunks_of_any_size(body, size):
    theirs = EventStreamBuffer()
    theirs.add_data(body)
    expected = [(each.headers[":event-type"].encode(), each.payload) for each in theirs]
    assert parse(*(body[n : n + size] for n in range(0, len(body), size))) == expected


@given(st.binary() | st.builds(frame, st.binary() | st.binary().map(EVENT.__add__), st.binary()))
def test_any_bytes_give_frames_or_an_error_of_the_library(body):
    with suppress(myco.GenerateError):
        assert len(parse(body)) == (1 if body else 0)


def test_every_flipped_bit_and_every_cut_is_noticed():
    body = frame(EVENT, b"{}")
    for bit in range(8 * len(body)):
        damaged = (int.from_bytes(body) ^ 1 << bit).to_bytes(len(body))
        with pytest.raises(myco.MalformedResponseError, match="checksum"):
            parse(body, damaged)
    for cut in range(1, len(body)):
        with pytest.raises(myco.NetworkError):
            parse(body + body[:cut])


def test_the_frames_before_a_damaged_one_are_delivered():
    parser = EventStreamParser()
    assert parser.feed(frame(EVENT, b"1") + b"?" * 12) == [(b"e", b"1")]
    with pytest.raises(myco.MalformedResponseError):
        parser.feed(b"?")


@pytest.mark.parametrize(
    ("total", "headers", "why"),
    [
        (16 + MAX_PAYLOAD_BYTES + 1, 0, "over the limit of 25,165,824"),
        (16 + MAX_HEADER_BYTES + 1, MAX_HEADER_BYTES + 1, "over the limit of 131,072"),
        (0, 0, "shorter than its headers"),
        (20, 5, "shorter than its headers"),
    ],
)
def test_bad_lengths_are_refused_on_the_prelude_alone(total, headers, why):
    with pytest.raises(myco.MalformedResponseError, match=why):
        EventStreamParser().feed(with_checksum(struct.pack(">II", total, headers)))


@pytest.mark.parametrize(
    ("headers", "payload"),
    [
        ({":message-type": "exception", ":exception-type": "x"}, b'{"message": "No"}'),
        ({":message-type": "exception", ":exception-type": "x"}, b"No"),
        ({":message-type": "error", ":error-code": "x", ":error-message": "No"}, b""),
    ],
)
def test_exceptions_and_errors_have_one_form(headers, payload):
    [(name, error)] = parse(frame(text_headers(headers), payload))
    assert (name, json.loads(error)) == (b"error", {"type": "x", "message": "No"})

"""Newline-delimited JSON."""

import json
from codecs import BOM_UTF8
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mycomodel import MalformedResponseError
from mycomodel.protocols.framing import ndjson

VALUES = st.dictionaries(st.text(), st.text() | st.integers(), min_size=1, max_size=3)
CUTS = st.lists(st.integers(0, 200))


def payloads(body, cuts=()):
    parser, cuts = ndjson.LineParser(), sorted([0, *cuts, len(body)])
    frames = [frame for a, b in pairwise(cuts) for frame in parser.feed(body[a:b])]
    return [payload for _, payload in frames + parser.flush()]


@given(
    st.lists(VALUES, max_size=4),
    st.sampled_from([b"", BOM_UTF8, b"\n ", BOM_UTF8 + b"\r\n"]),
    st.sampled_from([b"\n", b"\r\n", b"\n\n", b" \n \r\n"]),
    st.booleans(),
    CUTS,
)
def test_a_bom_crlf_and_blank_lines_read_as_a_clean_body(values, start, gap, is_closed, cuts):
    lines = [json.dumps(value, ensure_ascii=False).encode() for value in values]
    assert payloads(start + gap.join(lines) + (gap if is_closed else b""), cuts) == lines


@given(st.lists(st.sampled_from([b"{", b"[", b"}", b"a", b" ", b"\n", b"\r", BOM_UTF8])), CUTS)
def test_the_frames_of_any_body_do_not_depend_on_its_chunks(pieces, cuts):
    body = b"".join(pieces)
    assert payloads(body, cuts) == payloads(body)


@given(VALUES, CUTS)
def test_an_indented_document_is_one_frame(value, cuts):
    body = json.dumps(value, indent=2).encode()
    assert payloads(body + b"\n", cuts) == [body]


@pytest.mark.parametrize("body", [b"x" * 101, b"x" * 101 + b"\n", b"{\n" + b"x\n" * 50])
@pytest.mark.parametrize("cuts", [(), range(0, 100, 7)])
def test_a_frame_over_the_limit_is_refused(monkeypatch, body, cuts):
    monkeypatch.setattr(ndjson, "MAX_FRAME_BYTES", 100)
    with pytest.raises(MalformedResponseError, match="limit"):
        payloads(body, cuts)
    assert len(payloads(b"{}\n" * 100, cuts)) == 100

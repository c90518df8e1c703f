"""What must hold for any bytes. Hypothesis and atheris both drive these checks."""

import pickle
import re
from codecs import BOM_UTF8
from contextlib import suppress

from botocore.eventstream import DuplicateHeader, EventStreamBuffer

import mycomodel as myco
from mycomodel import history
from mycomodel.protocols.framing import STRAY
from mycomodel.protocols.framing.aws_event_stream import EventStreamParser
from mycomodel.protocols.framing.ndjson import LineParser
from mycomodel.protocols.framing.sse import EventParser
from tests.support import ASK, SSE, codec, decode, outcome, sent

CODECS = {protocol: codec(protocol, max_output_tokens=16) for protocol in myco.Protocol}
STATUSES = [200, 201, 204, 301, 400, 401, 413, 429, 500, 529]


def split(body, cuts):
    places = sorted(cut % (len(body) + 1) for cut in cuts)
    return [body[a:b] for a, b in zip([0, *places], [*places, len(body)], strict=True)]


def reference_events(body):
    """The WHATWG algorithm, step by step, on a whole body; but blanks before a line are skipped."""
    *lines, _unfinished = re.split(rb"\r\n|\r|\n", body.removeprefix(b"\xef\xbb\xbf"))
    events, name, data = [], b"", b""
    for line in (line.lstrip(b" \t") for line in lines):
        if not line:
            if data:
                events.append((name, data[:-1]))
            name = data = b""
        elif not line.startswith(b":"):
            field, value = line.split(b":", 1) if b":" in line else (line, b"")
            value = value[1:] if value.startswith(b" ") else value
            if field == b"event":
                name = value.strip()
            elif field == b"data":
                data += value + b"\n"
    return events


def check_sse(body, cuts):
    parser = EventParser()
    events = [event for chunk in split(body, cuts) for event in parser.feed(chunk)]
    assert events == EventParser().feed(body)
    standard = [event for event in events if event[0] != STRAY and event[1]]
    # An error line is an event of its own, and a field with no colon counts as broken.
    if not re.search(rb"error:|(data|event)[\r\n]", body):
        assert standard == [event for event in reference_events(body) if event[1]]


def frames_of(parser, chunks):
    """The frames up to the end, or up to an error of the library."""
    frames = []
    with suppress(myco.GenerateError):
        for chunk in chunks:
            frames += parser.feed(chunk)
        frames += parser.flush()
    return frames


def check_ndjson(body, cuts):
    frames = frames_of(LineParser(), split(body, cuts))
    assert frames == frames_of(LineParser(), [body])
    lines = [line.strip() for line in body.split(b"\n") if line.strip()]
    if BOM_UTF8 not in body and lines[:1] not in ([b"{"], [b"["]):
        assert frames == [(b"", line) for line in lines]


def check_event_stream(body, cuts):
    frames = frames_of(EventStreamParser(), split(body, cuts))
    assert frames == frames_of(EventStreamParser(), [body])
    theirs = EventStreamBuffer()
    theirs.add_data(body)
    # botocore refuses a header that comes twice or is not UTF-8, and we let it pass.
    with suppress(DuplicateHeader, UnicodeDecodeError):
        for name, payload in frames:
            assert next(theirs).payload == payload or name == b"error"


def check_framings(body, cuts):
    for check in (check_sse, check_ndjson, check_event_stream):
        check(body, cuts)


def check_decoder(protocol, body, cuts=(), status=200, headers=SSE):
    """Valid parts or one failure, the same however the bytes are split. Returns the outcome."""
    events = decode(CODECS[protocol], body, status=status, headers=headers)
    result = outcome(events)
    again = decode(CODECS[protocol], split(body, cuts), status=status, headers=headers)
    assert events[:-1] == again[:-1]
    assert type(outcome(again)) is type(result)
    for event in events:
        if isinstance(event, myco.TextDelta | myco.ThinkingDelta):
            assert event.delta.encode()  # Not empty, and printable: no lone surrogate.
    if isinstance(result, myco.GenerateError):
        assert len(str(result).encode()) < 8000
        assert pickle.loads(pickle.dumps(result)).partial_text == result.partial_text
    else:
        assert 200 <= status < 300
        _check_reply(result)
    return result


def _check_reply(output):
    if usage := output.usage:
        assert 0 <= usage.cached_input_tokens <= usage.input_tokens
        assert 0 <= usage.reasoning_tokens <= usage.output_tokens
    results = [myco.ToolResult("ok") for _ in output.tool_uses]
    after = myco.ToolResults(results) if results else myco.UserMessage("And?")
    messages = [*ASK, output.message, after]
    stored = history.loads(history.dumps(messages))
    assert stored == messages
    for each in CODECS.values():
        assert sent(each, stored) == sent(each, messages)

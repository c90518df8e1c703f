"""A server that sends too much gets a clear failure and a closed socket."""

import asyncio
import gzip
import itertools
import tracemalloc
import zlib
from contextlib import contextmanager
from functools import cache

import pytest

import mycomodel as myco
from tests.support import ASK, sse
from tests.support.client import UNFINISHED, ask, model_at
from tests.support.replies import CHAT, CLAUDE, OPENAI
from tests.support.server import chunk, head, response

MB = 2**20


def endless(data):
    return itertools.repeat([chunk(data), 0])


@contextmanager
def memory_below(limit):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < limit
    finally:
        tracemalloc.stop()


@cache
def inflating(unit):
    """A megabyte or so of gzip that would become a gigabyte."""
    packer = zlib.compressobj(wbits=31)
    first, more = (packer.compress(unit) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + more * 1000


async def test_a_30_mb_event_is_read(server):
    text = "x" * 30 * MB
    body = CHAT.says("@").replace(b"@", text.encode())
    assert len((await ask(server, response(body))).text) == len(text)


@pytest.mark.parametrize(
    ("start", "filler", "words"),
    [
        (b"data: ", b"x" * MB, "64 MB"),
        (b"", b"data: " + b"x" * MB + b"\n", "64 MB"),
        (b"", b":" + b"x" * MB + b"\n\n", "256 MB"),
        (b'{"text": "', b"x" * MB, "256 MB"),
    ],
    ids=["one line", "one event", "stream", "document"],
)
async def test_an_endless_reply(server, start, filler, words):
    error = await ask(server, [head(), chunk(start), endless(filler)])
    assert (type(error), error.retryable) == (myco.MalformedResponseError, False)
    assert words in str(error)
    await server.all_closed()


async def test_an_endless_error_body(server):
    with memory_below(16 * MB):
        error = await ask(server, [head(503), endless(b"busy " * 10_000)])
    assert (error.status, error.retryable) == (503, True)
    assert len(str(error)) < 1200
    await server.all_closed()


@pytest.mark.parametrize("depth", [300, 100_000])
async def test_deep_nesting(server, speaker, depth):
    deep = '{"a":' * depth + "1" + "}" * depth
    error = await ask(server, response(speaker.stream(speaker.call(deep), speaker.end())), speaker)
    assert isinstance(error, myco.MalformedResponseError)
    assert "nest" in str(error)
    for body in (sse(deep), deep.encode()):
        assert isinstance(await ask(server, response(body), speaker), myco.GenerateError)
    assert (await ask(server, response(deep.encode(), 500), speaker)).status == 500


@pytest.mark.parametrize(("speaker", "limit"), [(CLAUDE, 100_000), (OPENAI, 50), (CHAT, 50)])
async def test_too_many_blocks(server, speaker, limit, monkeypatch):
    if limit < 100_000:  # The limit is shared, and reaching it takes a second.
        monkeypatch.setattr("mycomodel.protocols.decoding.builder.MAX_BLOCKS", limit)
    start = sse(speaker.call("", index=7777)[0])
    starts = b"".join(start.replace(b"7777", b"%d" % index) for index in range(limit + 1))
    server.answer([head(), chunk(speaker.stream() + starts)])
    with pytest.raises(myco.MalformedResponseError, match=f"{limit:,} blocks"):
        await model_at(server, speaker).generate(ASK).output()
    await server.all_closed()


async def test_a_huge_index_allocates_nothing(server, speaker):
    await ask(server, response(speaker.says("Imports are done")), speaker)
    pieces = speaker.text("Hi", index=10**9), speaker.call("{}", index=10**9 + 1), speaker.end()
    with memory_below(4 * MB):
        output = await ask(server, response(speaker.stream(*pieces)), speaker)
    assert (output.text, len(output.tool_uses)) == ("Hi", 1)


@pytest.mark.parametrize(("name", "pack"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
async def test_a_compressed_reply_is_read(server, name, pack):
    output = await ask(server, response(pack(CHAT.says("Hello")), content_encoding=name))
    assert output.text == "Hello"


@pytest.mark.parametrize("name", ["gzip", "br", "zstd"])
async def test_a_body_that_cannot_be_inflated(server, name):
    error = await ask(server, response(b"\x1f\x8b" + b"junk" * 20, content_encoding=name))
    assert isinstance(error, myco.GenerateError)
    assert "encoding" in str(error)


@pytest.mark.parametrize(
    ("status", "unit", "words", "most"),
    [
        (200, b"x" * MB, "64 MB", 100 * MB),
        (200, b":" + b"x" * MB + b"\n", "256 MB", 16 * MB),
        (500, b"x" * MB, "HTTP 500", 16 * MB),
    ],
    ids=["event", "stream", "error"],
)
async def test_a_body_that_inflates_hugely(server, status, unit, words, most):
    script = [head(status, content_encoding="gzip"), chunk(inflating(unit))]
    with memory_below(most):
        assert words in str(await ask(server, script))
    await server.all_closed()


@pytest.mark.parametrize(
    ("speaker", "start", "ping"),
    [
        (CHAT, UNFINISHED, b": ping\n\n"),
        (CHAT, head(), b" \n"),
        (CLAUDE, head(), sse({"type": "ping"})),
    ],
)
async def test_endless_keep_alives_end_with_the_callers_timeout(server, speaker, start, ping):
    def flood(_):
        deadline.reschedule(asyncio.get_running_loop().time() + 0.05)
        return [start, endless(ping)]

    server.answer(flood)
    with pytest.raises(TimeoutError):
        async with asyncio.timeout(None) as deadline:
            await model_at(server, speaker).generate(ASK).output()
    await server.all_closed()

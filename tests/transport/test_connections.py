"""Uploads, the timeouts, and consumers that are slow."""

import asyncio
import gzip
import itertools
import math
import socket
import ssl
import threading
import time
from collections import Counter
from types import SimpleNamespace

import aiohttp
import pytest

import mycomodel as myco
from mycomodel.protocols.decoding.response import Decoder
from tests.support import ASK, outcome, sse
from tests.support.client import (
    HELLO,
    UNFINISHED,
    ask,
    events_of,
    model_at,
    result_of,
)
from tests.support.replies import CHAT
from tests.support.server import END, chunk, close, error, head, reset, response, until

REST = chunk(sse(CHAT.delta("lo"), *CHAT.end()))


@pytest.fixture(params=["shared pool", "caller's session"])
async def session(request, authority):
    if request.param == "shared pool":
        yield None
        return
    authority.configure_trust(context := ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=context)) as session:
        yield session


async def test_more_than_100_streams_at_once(server):
    server.answer([UNFINISHED, go := asyncio.Event(), REST + END])
    model = model_at(server)
    outputs = asyncio.gather(*(result_of(model) for _ in range(150)))
    await until(lambda: len(server.requests) == 150)
    go.set()
    assert [output.text for output in await outputs] == ["Hello"] * 150


async def test_a_large_request_arrives_whole(server):
    server.answer(HELLO)
    text = "é" * 2**21
    assert (await result_of(model_at(server), [myco.UserMessage(text)])).text == "Hello"
    assert server.requests[0].json["messages"][0]["content"] == text


async def test_an_answer_that_comes_before_the_upload_ends(server):
    server.on_connect = [lambda connection: connection.transport.pause_reading(), 0.02, error(413)]
    error_ = await result_of(model_at(server), [myco.UserMessage("x" * 2**24)])
    assert isinstance(error_, myco.RequestTooLargeError)


@pytest.mark.usefixtures("tls_engine")
@pytest.mark.parametrize("secure", [False, True])
@pytest.mark.parametrize(("status", "size"), [(413, 2**24), (401, 2**21), (413, 2**18 - 200)])
async def test_a_refusal_then_a_reset_during_the_upload(
    server_context, secure, status, size, caplog
):
    def refuse():  # On a thread, so that the reset can come between two of the client's writes.
        for _ in range(5):
            sock = listener.accept()[0]
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with server_context.wrap_socket(sock, server_side=True) if secure else sock as sock:
                sock.recv(100)
                sock.sendall(error(status, "the reason", connection="close"))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=refuse, daemon=True).start()
        url = f"http{'s' if secure else ''}://127.0.0.1:{listener.getsockname()[1]}/v1"
        for _ in range(5):
            found = await result_of(
                model_at(SimpleNamespace(url=url)), [myco.UserMessage("x" * size)]
            )
            assert (found.status, "the reason" in str(found)) == (status, True), found
    assert not caplog.records


async def test_a_callers_session_keeps_our_rules_and_stays_open(server, other):
    limits = aiohttp.ClientTimeout(total=0.01, sock_read=0.01)
    settings = {"timeout": limits, "raise_for_status": True, "headers": {"mine": "1"}}
    async with aiohttp.ClientSession(**settings) as session:
        model = model_at(server, session=session)
        server.answer([UNFINISHED, 0.05, REST + END], error(429), error(307, location=other.url))
        assert (await result_of(model)).text == "Hello"
        assert [(await result_of(model)).status for _ in range(2)] == [429, 307]
        assert not session.closed
    assert server.requests[0].headers["mine"] == "1"
    await server.all_closed()


async def test_closing_a_callers_session_fails_its_streams(server):
    server.answer(UNFINISHED)
    async with aiohttp.ClientSession() as session:
        generation = model_at(server, session=session).generate(ASK)
        first = await anext(generation)
    assert isinstance(outcome([first, *await events_of(generation)]), myco.NetworkError)


async def test_nothing_listens():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        place = SimpleNamespace(url=f"http://127.0.0.1:{reserved.getsockname()[1]}/v1")
        error = await result_of(model_at(place))
    assert (type(error), error.retryable) == (myco.NetworkError, True)
    assert place.url in str(error)
    assert "base_url" in str(error)


@pytest.mark.parametrize(
    ("scheme", "limit"), [("https", "connect_timeout"), ("http", "idle_timeout")]
)
async def test_silence_before_the_headers(server, scheme, limit):
    server.on_connect = ()
    error = await ask(server, (), base_url=server.url.replace("http", scheme), **{limit: 0.05})
    assert (type(error), error.retryable) == (myco.StreamTimeoutError, True)
    assert limit in str(error)
    await server.all_closed()


@pytest.mark.usefixtures("tls_engine")
@pytest.mark.parametrize("seconds", [math.inf, 1e300, None])
async def test_limits_can_be_lifted(tls_server, seconds):
    script = [UNFINISHED, 0.005, REST + END]
    output = await ask(tls_server, script, connect_timeout=seconds, idle_timeout=seconds)
    assert output.text == "Hello"


async def test_connect_timeout_covers_the_name_lookup(server, monkeypatch):
    async def resolve(*_, **__):
        await given_up.wait()
        return [{"host": "127.0.0.1", "port": server.port}]

    given_up = asyncio.Event()
    monkeypatch.setattr(aiohttp.DefaultResolver, "resolve", resolve)
    url = server.url.replace("127.0.0.1", "localhost")
    found = await ask(server, HELLO, base_url=url, connect_timeout=0.02)
    given_up.set()
    assert (type(found), "connect_timeout" in str(found)) == (myco.StreamTimeoutError, True)


async def test_waiting_in_a_callers_full_pool_is_not_connecting(server):
    server.answer([0.4, HELLO], HELLO)
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=1)) as session:
        model = model_at(server, session=session, connect_timeout=0.3)
        outputs = await asyncio.gather(result_of(model), result_of(model))
    assert [output.text for output in outputs] == ["Hello"] * 2


@pytest.mark.parametrize("packed", [False, True])
async def test_other_tasks_run_while_a_long_body_is_decoded(server, packed, monkeypatch):
    monkeypatch.setattr("mycomodel.transport.body._TURN_SECONDS", 0)
    body = (b":" + b"x" * 1000 + b"\n\n") * 4000 + CHAT.says("Hello")
    server.answer(
        response(gzip.compress(body) if packed else body, content_encoding=packed and "gzip")
    )
    reads, turn, feed = Counter(), 0, Decoder.feed
    monkeypatch.setattr(
        Decoder, "feed", lambda self, data: reads.update({turn: len(data)}) or feed(self, data)
    )
    reading = asyncio.create_task(result_of(model_at(server)))
    while not reading.done():
        turn += 1
        await asyncio.sleep(0)
    assert reading.result().text == "Hello"
    assert max(reads.values()) <= 2**18


async def test_keep_alives_are_not_silence(server):
    pings = [(0.02, chunk(b": ping\n\n"))] * 40
    assert (await ask(server, [UNFINISHED, pings, REST + END], idle_timeout=0.5)).text == "Hello"


async def test_time_that_the_consumer_spends_away_is_not_silence(server):
    server.answer([UNFINISHED, back := asyncio.Event(), 0.01, REST + END])
    generation = model_at(server, idle_timeout=0.4).generate(ASK)
    await anext(generation)
    await asyncio.sleep(0.5)
    back.set()
    assert (await generation.output()).text == "Hello"


async def test_time_that_the_loop_spends_blocked_is_not_silence(server):
    more = chunk(sse(CHAT.delta("-")))
    script = [UNFINISHED, 0.02, more, lambda _: time.sleep(0.5), 0.01, REST + END]
    assert (await ask(server, script, idle_timeout=0.4)).text == "Hel-lo"


@pytest.mark.usefixtures("tls_engine")
@pytest.mark.parametrize("secure", [False, True])
async def test_a_slow_consumer_holds_the_server_back(server, tls_server, secure):
    server = tls_server if secure else server
    flood = chunk(sse(CHAT.delta("x" * 2**16)))
    server.answer([UNFINISHED, itertools.repeat([flood, 0], 2000)])
    async with model_at(server).generate(ASK) as generation:
        await anext(generation)
        assert await server.sent_until_held_back() < 2**25


@pytest.mark.usefixtures("tls_engine")
@pytest.mark.parametrize("ending", [close, reset, b"xyz\r\n"], ids=["close", "reset", "junk"])
@pytest.mark.parametrize("secure", [False, True])
async def test_a_whole_reply_then_an_abrupt_end_reaches_a_slow_consumer(
    server, tls_server, secure, ending
):
    server = tls_server if secure else server
    server.answer([UNFINISHED, away := asyncio.Event(), REST, 0.02, ending])
    generation = model_at(server).generate(ASK)
    await anext(generation)
    away.set()
    await server.all_closed()
    await asyncio.sleep(0.01)
    assert (await generation.output()).text == "Hello"


@pytest.mark.usefixtures("tls_engine")
@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("secure", [False, True])
async def test_a_long_reply_then_a_close_reaches_a_slow_consumer(
    server, tls_server, session, secure, packed
):
    server = tls_server if secure else server
    body = CHAT.says(*["x" * 10_000] * 90)
    start = head(content_encoding=packed and "gzip")
    server.answer([start, chunk(gzip.compress(body) if packed else body), close])
    generation = model_at(server, session=session).generate(ASK)
    await anext(generation)
    await asyncio.sleep(0.05)
    assert len((await generation.output()).text) == 900_000


@pytest.mark.usefixtures("tls_engine")
@pytest.mark.parametrize("count", [400, 20_000])
async def test_many_chunks_then_a_tls_close_reach_a_slow_consumer(tls_server, session, count):
    events = CHAT.says(*["x" * 100] * count).split(b"\n\n")
    tls_server.answer([head(), b"".join(chunk(event + b"\n\n") for event in events) + END, close])
    generation = model_at(tls_server, session=session).generate(ASK)
    async for _ in generation.batches():
        await asyncio.sleep(0.002)
    assert len((await generation.output()).text) == 100 * count

"""The pool, the timeouts, and consumers that are slow."""

import asyncio
import gc
import gzip
import itertools
import socket
import time
from types import SimpleNamespace

import aiohttp
import pytest

import mycomodel as myco
from tests.support import ASK, outcome, sse
from tests.support.client import (
    HELLO,
    UNFINISHED,
    ask,
    events_of,
    model_at,
    result_of,
    start_program,
    words_printed,
)
from tests.support.replies import CHAT, SPEAKERS
from tests.support.server import END, chunk, close, error, head, reset, response, until

REST = chunk(sse(CHAT.delta("lo"), *CHAT.end()))


async def test_models_share_a_connection_which_outlasts_errors(server):
    for speaker in SPEAKERS:
        assert (await ask(server, response(speaker.says("Hello")), speaker)).text == "Hello"
        assert (await ask(server, error(429), speaker)).status == 429
    assert len(server.connections) == 1


async def test_a_connection_is_kept_when_the_bodys_end_lags(server, speaker, monkeypatch):
    monkeypatch.setattr("mycomodel.transport.body._DRAIN_SECONDS", 10)  # For a loaded machine.
    for _ in range(2):
        await ask(server, [head(), chunk(speaker.says("Hello")), 0.005, END], speaker)
    assert len(server.connections) == 1


async def test_a_server_that_holds_the_stream_open_is_not_waited_for(server, speaker):
    assert (await ask(server, [head(), chunk(speaker.says("Hello"))], speaker)).text == "Hello"
    await server.all_closed()


async def test_a_kept_connection_that_dies_causes_no_second_request(server):
    await ask(server, HELLO)
    error = await ask(server, close)
    assert (type(error), error.retryable, len(server.requests)) == (myco.NetworkError, True, 2)


@pytest.mark.parametrize("lag", [0, 0.005])
async def test_a_connection_to_llama_cpp_is_never_reused(server, lag):
    start = head(server="llama.cpp") + chunk(CHAT.says("Hello"))
    for _ in range(2):
        assert (await ask(server, [start, lag, END] if lag else start + END)).text == "Hello"
    assert len(server.connections) == 2


async def test_a_connection_that_died_while_the_loop_was_blocked_is_not_used(server):
    await ask(server, HELLO)
    server.connections[0].transport.get_extra_info("socket").shutdown(socket.SHUT_WR)
    time.sleep(0.3)
    assert (await ask(server, HELLO)).text == "Hello"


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


async def test_a_slow_consumer_holds_the_server_back(server):
    flood = chunk(sse(CHAT.delta("x" * 2**16)))
    server.answer([UNFINISHED, itertools.repeat([flood, 0], 2000)])
    async with model_at(server).generate(ASK) as generation:
        await anext(generation)
        assert await server.sent_until_held_back() < 2**25


@pytest.mark.usefixtures("trusted")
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


@pytest.mark.usefixtures("trusted")
@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("secure", [False, True])
async def test_a_long_reply_then_a_close_reaches_a_slow_consumer(
    server, tls_server, secure, packed
):
    server = tls_server if secure else server
    body = CHAT.says(*["x" * 10_000] * 90)
    start = head(content_encoding=packed and "gzip")
    server.answer([start, chunk(gzip.compress(body) if packed else body), close])
    generation = model_at(server).generate(ASK)
    await anext(generation)
    await asyncio.sleep(0.05)
    assert len((await generation.output()).text) == 900_000


@pytest.mark.usefixtures("trusted")
@pytest.mark.parametrize("count", [400, 20_000])
async def test_many_chunks_then_a_tls_close_reach_a_slow_consumer(tls_server, count):
    events = CHAT.says(*["x" * 100] * count).split(b"\n\n")
    tls_server.answer([head(), b"".join(chunk(event + b"\n\n") for event in events) + END, close])
    generation = model_at(tls_server).generate(ASK)
    async for _ in generation.batches():
        await asyncio.sleep(0.002)
    assert len((await generation.output()).text) == 100 * count


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # asyncio's own, about the abandoned loop.
async def test_the_pool_of_an_abandoned_loop_is_pruned(server):
    def abandon():
        loop = asyncio.new_event_loop()
        loop.run_until_complete(result_of(model_at(server)))
        loop.close()

    server.answer(HELLO)
    await asyncio.to_thread(abandon)
    await ask(server, HELLO)
    gc.collect()
    await until(lambda: server.connections[0].closed)


@pytest.mark.usefixtures("trusted")
async def test_several_runs_leave_no_warning_even_with_streams_left_open(tls_server):
    tls_server.answer(*[UNFINISHED, UNFINISHED, UNFINISHED, HELLO] * 3)
    source = """
        kept = []

        async def main():
            for each in (model, myco.with_fallback(myco.with_retry(model))):
                kept.append(each.generate(ASK))
                await anext(kept[-1])
            async for _ in myco.with_retry(model).generate(ASK).text_deltas():
                break
            print((await model.generate(ASK).output()).text)

        for _ in range(3):
            asyncio.run(main())
    """
    assert await words_printed(await start_program(source, tls_server.url)) == ["Hello"] * 3

"""Which connections are used again, and when a pool goes."""

import asyncio
import gc
import socket
import time

import pytest

import mycomodel as myco
from mycomodel.transport.pool import shared_session
from tests.support.client import (
    HELLO,
    UNFINISHED,
    ask,
    model_at,
    result_of,
    start_program,
    words_printed,
)
from tests.support.replies import CHAT, SPEAKERS
from tests.support.server import END, chunk, close, error, head, reset, response, until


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
    with server.connections[0].transport.get_extra_info("socket").dup() as sock:
        sock.shutdown(socket.SHUT_WR)
    time.sleep(0.01)
    assert (await ask(server, HELLO)).text == "Hello"


@pytest.mark.parametrize("death", [close, reset, ()], ids=["close", "reset", "silence"])
async def test_one_stale_connection_is_not_followed_by_the_others(server, other, death):
    await ask(other, HELLO)
    server.answer([go := asyncio.Event(), HELLO])
    calls = asyncio.gather(*(result_of(model_at(server)) for _ in range(10)))
    await until(lambda: len(server.requests) == 10)
    go.set()
    await calls
    stale = list(server.connections)
    server.answer(lambda connection: [death if connection in stale else HELLO])
    assert (await result_of(model_at(server, idle_timeout=0.1))).retryable
    assert (await result_of(model_at(server))).text == "Hello"
    await ask(other, HELLO)
    assert (len(server.requests), len(other.connections)) == (12, 1)


@pytest.mark.parametrize("lag", [0, 0.005])
@pytest.mark.parametrize(
    ("offer", "pause", "is_kept"),
    [
        (None, 85, True),
        (None, 91, False),
        ("timeout=5, max=100", 3, True),
        ("max=100, Timeout=5", 4.5, False),
        ("timeout=0", 0, False),
        ("timeout=600", 91, False),
        ("timeout=soon", 60, True),
    ],
)
async def test_how_long_an_idle_connection_is_kept(server, offer, pause, is_kept, lag, monkeypatch):
    start, rest = head(keep_alive=offer), chunk(CHAT.says("Hello")) + END
    await ask(server, [start, lag, rest] if lag else start + rest)
    for module in ("mycomodel.transport.connector", "aiohttp.connector"):
        monkeypatch.setattr(f"{module}.monotonic", lambda: time.monotonic() + pause)
    assert (await ask(server, HELLO)).text == "Hello"
    assert len(server.connections) == (1 if is_kept else 2)


async def test_connections_have_tcp_keep_alive(server):
    session = await shared_session(asyncio.get_running_loop())
    server.answer(UNFINISHED)
    async with session.post(server.url) as answer:
        sock = answer.connection.transport.get_extra_info("socket")
        assert sock.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        if hasattr(socket, "TCP_KEEPIDLE"):
            assert sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE) <= 60


async def test_a_pool_outlasts_the_collector(server):
    for _ in range(2):
        await ask(server, HELLO)
        gc.collect()
    assert len(server.connections) == 1


@pytest.mark.usefixtures("trusted")
@pytest.mark.parametrize("ending", ["loop.close()", "pass"])
async def test_a_loop_that_is_dropped_takes_its_pool_along(tls_server, ending):
    tls_server.answer(HELLO)
    source = f"""
        import gc, warnings
        warnings.simplefilter("ignore", ResourceWarning)  # asyncio's own, about the loop.
        for _ in range(3):
            loop = asyncio.new_event_loop()
            loop.run_until_complete(model.generate(ASK).output())
            {ending}
            del loop
            gc.collect()
            print(len(os.listdir("/dev/fd")))
    """
    assert len(set(await words_printed(await start_program(source, tls_server.url)))) == 1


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

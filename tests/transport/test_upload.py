"""How the shared pool writes a request, and reads the head of its response."""

import asyncio
import socket

import aiohttp
import pytest

import mycomodel as myco
from mycomodel.transport.pool import shared_session
from mycomodel.transport.upload import _PIECE_BYTES
from tests.support.client import HELLO, ask, model_at, result_of
from tests.support.server import error


@pytest.mark.parametrize(
    "size", [0, 1, *(n * _PIECE_BYTES + d for n in (1, 3) for d in (-1, 0, 1))]
)
async def test_a_body_arrives_whole_wherever_its_pieces_end(server, size):
    server.answer(HELLO)
    body = (bytes(range(251)) * (size // 251 + 1))[:size]
    session = await shared_session(asyncio.get_running_loop())
    for _ in range(2):
        async with session.post(server.url, data=body) as response:
            await response.read()
    assert [request.body for request in server.requests] == [body, body]
    assert len(server.connections) == 1


@pytest.mark.parametrize("headers", [{}, {"Host": "other.test", "X-Name": "Zoë"}])
async def test_the_request_is_the_one_that_aiohttp_would_write(server, headers):
    server.answer(HELLO)
    async with aiohttp.ClientSession() as session:
        for each in (None, session):
            model = model_at(server, session=each, headers=headers, auth_token="the-token")
            assert (await result_of(model)).text == "Hello"
    ours, theirs = server.requests
    assert ours == theirs
    assert next(iter(ours.headers)) == "host"


async def test_a_connection_whose_upload_was_cut_is_not_used_again(server):
    server.on_connect = [lambda connection: connection.transport.pause_reading(), 0.02, HELLO]
    async for _ in model_at(server).generate([myco.UserMessage("x" * 2**25)]):
        await asyncio.sleep(0.002)  # Time for the connection to go back to the pool.
    server.on_connect = None
    server.connections[0].transport.resume_reading()
    await server.all_closed()
    assert (await ask(server, HELLO)).text == "Hello"


@pytest.mark.usefixtures("tls_engine")
@pytest.mark.parametrize("secure", [False, True])
async def test_a_connection_with_unsent_bytes_is_not_used_again(server, tls_server, secure):
    def shrink_buffers(connection):
        connection.transport.pause_reading()
        sock = connection.transport.get_extra_info("socket")
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)

    server = tls_server if secure else server
    assert (await ask(server, [shrink_buffers, HELLO])).text == "Hello"
    session = await shared_session(asyncio.get_running_loop())
    ((handler, _),) = next(iter(session.connector._conns.values()))
    handler.transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
    asyncio.get_running_loop().call_later(0.05, server.connections[0].transport.write, error(413))
    one_piece = [myco.UserMessage("x" * (_PIECE_BYTES - 1000))]
    assert (await result_of(model_at(server), one_piece)).status == 413
    assert (await ask(server, HELLO, idle_timeout=5)).text == "Hello"
    assert len(server.connections) == 2


@pytest.mark.parametrize("interim", [b"", b"HTTP/1.1 100 Continue\r\n\r\n"])
async def test_a_head_that_is_split_anywhere_near_its_end(server, interim):
    whole = interim + HELLO
    end = len(interim) + HELLO.index(b"\r\n\r\n")
    for cut in (*range(end - 1, end + 8), len(whole)):
        assert (await ask(server, [whole[:cut], 0.002, whole[cut:]])).text == "Hello"

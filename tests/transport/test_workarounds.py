"""The private parts of aiohttp that the transport relies on, and the tools that hook into it."""

import asyncio
import inspect

import aiofastnet
import aiohttp
import pytest
import vcr
from aiohttp.client_proto import ResponseHandler
from aiohttp.http_writer import StreamWriter
from yarl import URL

import mycomodel as myco
from mycomodel.transport.pool import shared_session
from mycomodel.transport.upload import Upload
from tests.support.client import HELLO, UNFINISHED, ask, model_at, result_of
from tests.support.server import error, head

ATTRIBUTES = {
    aiohttp.StreamReader: (
        "_buffer _eof _exception _high_water _http_chunk_splits _loop _protocol _size _waiter"
    ),
    ResponseHandler: "_payload _reading_paused _waiter",
    aiohttp.TCPConnector: "_conns _get_ssl_context _loop",
}
OVERRIDDEN = {
    "_release": "key protocol should_close",
    "_wrap_create_connection": "args addr_infos req timeout client_error kwargs",
    "_start_tls_connection": "underlying_transport req timeout client_error",
}


async def test_aiohttp_has_the_private_attributes(server):
    server.answer(UNFINISHED)
    async with aiohttp.ClientSession() as session, session.post(server.url) as response:
        for each in (response.content, response.connection.protocol, session.connector):
            assert [
                name for name in ATTRIBUTES[type(each)].split() if not hasattr(each, name)
            ] == []


async def test_an_upload_has_what_aiohttp_reads_of_a_request():
    url, loop = URL("http://127.0.0.1/"), asyncio.get_running_loop()
    theirs = aiohttp.ClientRequest("POST", url, data=b"{}", loop=loop)
    given = dict.fromkeys(inspect.signature(aiohttp.ClientRequest).parameters)
    given |= {"method": "POST", "url": url, "headers": theirs.headers, "ssl": True}
    ours = Upload(**given)
    lacking = {name for name in vars(theirs) if not hasattr(ours, name)}
    assert lacking == {"chunked", "compress", "length"}  # Only its own writer reads these.
    assert ours.connection_key == theirs.connection_key
    assert hasattr(StreamWriter, "_write")


@pytest.mark.parametrize("name", OVERRIDDEN)
def test_aiohttp_has_the_overridden_methods(name):
    parameters = inspect.signature(getattr(aiohttp.TCPConnector, name)).parameters
    assert list(parameters) == ["self", *OVERRIDDEN[name].split()]


async def test_the_shared_pool_is_on_aiofastnet_and_leaves_the_loop_alone(server):
    server.answer(UNFINISHED)
    loop = asyncio.get_running_loop()
    async with (await shared_session(loop)).post(server.url) as response:
        assert isinstance(response.connection.transport, aiofastnet.Transport)
    assert "create_connection" not in vars(loop)


@pytest.mark.parametrize("script", [head(204), head(200, transfer_encoding="", content_length="0")])
async def test_a_response_with_no_body(server, script):
    assert "empty body" in str(await ask(server, script))


@pytest.mark.parametrize("size", [10, 2**19])
async def test_vcrpy_records_and_replays(server, tmp_path, size):
    server.answer(HELLO, error(429, retry_after="2"))
    model, cassette = model_at(server, auth_token="the-token"), tmp_path / "calls.yaml"
    for mode in ("once", "none"):
        settings = {"match_on": ["uri", "raw_body"], "filter_headers": ["authorization"]}
        with vcr.use_cassette(cassette, record_mode=mode, **settings):
            assert (await result_of(model, [myco.UserMessage("x" * size)])).text == "Hello"
            assert (await result_of(model)).retry_after == 2
    assert len(server.requests) == 2
    assert server.requests[0].json["messages"][0]["content"] == "x" * size
    assert "the-token" not in cassette.read_text()

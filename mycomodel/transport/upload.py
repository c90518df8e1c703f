"""Writes a request for the shared pool: its head with the body's first piece, and then the rest.

aiohttp's own writer takes a task for every body, and copies each piece of a large one. Retire
this when it does neither. It sets private attributes, which `test_workarounds.py` guards.
"""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Any

import aiohttp
from aiohttp import hdrs
from aiohttp.connector import Connection
from aiohttp.http_writer import StreamWriter, _serialize_headers
from yarl import URL

_PIECE_BYTES = 2**18  # TLS encrypts all that it is given at once, and meanwhile the loop waits.


class Upload(aiohttp.ClientRequest):
    """A request of `AiohttpClient`: its body is `bytes`, and it has all its headers but two.

    aiohttp's own constructor would look into cookies, compression, forms and credentials.
    """

    version = aiohttp.HttpVersion11

    def __init__(
        self, method: str, url: URL, *, headers: Any, data: bytes | None, **settings: Any
    ) -> None:
        self.method = method
        self.url = self.original_url = url
        self._bytes = memoryview(data or b"")
        self.headers = type(headers)({hdrs.HOST: url.host_port_subcomponent})
        self.headers.update(headers)
        self.headers[hdrs.CONTENT_LENGTH] = str(len(self._bytes))
        self.update_proxy(settings["proxy"], None, settings["proxy_headers"])
        self.loop = settings["loop"]
        self.response_class = settings["response_class"]
        self.server_hostname = settings["server_hostname"]
        self._session = settings["session"]
        self._ssl = settings["ssl"]
        self._timer = settings["timer"]
        self._traces = settings["traces"]

    async def send(self, conn: Connection) -> aiohttp.ClientResponse:
        assert conn.protocol is not None
        target = str(self.url) if self.proxy and not self.is_ssl() else self.url.raw_path_qs
        writer = StreamWriter(conn.protocol, self.loop)
        head = _serialize_headers(f"{self.method} {target} HTTP/1.1", self.headers)
        writer._write(head + self._bytes[:_PIECE_BYTES])
        task = None
        if rest := self._bytes[_PIECE_BYTES:]:
            # In a task, since a server may refuse the request before it has read all of it.
            task = self.loop.create_task(_write_pieces(writer, rest))
            task.add_done_callback(partial(_close_if_cut, conn))
        return self.response_class(
            self.method,
            self.original_url,
            writer=task,
            continue100=None,
            timer=self._timer,
            request_info=self.request_info,
            traces=self._traces,
            loop=self.loop,
            session=self._session,
            stream_writer=writer,
        )


async def _write_pieces(writer: StreamWriter, data: memoryview) -> None:
    with suppress(OSError):  # The read of the response reports a lost connection.
        for start in range(0, len(data), _PIECE_BYTES):
            await asyncio.sleep(0)
            await writer.drain()
            await writer.write(data[start : start + _PIECE_BYTES], drain=False)


def _close_if_cut(conn: Connection, task: asyncio.Task[None]) -> None:
    """The server would take the next request for the rest of this one."""
    if task.cancelled() or task.exception():
        conn.close()

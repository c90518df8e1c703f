"""A loopback server that sends any bytes, stalls or resets, and sees when its client leaves.

It answers each request with a script, whose steps are: bytes to send, seconds to sleep, an
`asyncio.Event` to wait for, an iterable of steps, or a function of the connection that may
return more steps. A script that ends leaves the connection open, which is how to stall.
"""

import asyncio
import json
import re
import socket
import struct
from typing import NamedTuple

PATIENCE = 20  # Seconds. Only a failing test waits this long.
END = b"0\r\n\r\n"


def head(status=200, content_type="text/event-stream", **headers):
    headers = {"content_type": content_type, "transfer_encoding": "chunked"} | headers
    lines = (f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items() if value)
    return f"HTTP/1.1 {status} Reason\r\n{''.join(lines)}\r\n".encode()


def chunk(data):
    return b"%x\r\n%b\r\n" % (len(data), data) if data else b""


def response(body, status=200, content_type="text/event-stream", **headers):
    return head(status, content_type, **headers) + chunk(body) + END


def document(value, status=200, **headers):
    return response(json.dumps(value).encode(), status, "application/json", **headers)


def error(status, message="no luck", **headers):
    return document({"error": {"message": message}}, status, **headers)


def close(connection):
    connection.transport.close()


def reset(connection):
    sock = connection.transport.get_extra_info("socket")
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.transport.abort()


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.002)


class Request(NamedTuple):
    line: str
    headers: dict[str, str]
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Connection(asyncio.Protocol):
    def __init__(self, server):
        self.server = server
        self.received = bytearray()
        self.sent = 0
        self.closed = False
        self._writable = asyncio.Event()
        self._writable.set()
        self._playing = None

    def connection_made(self, transport):
        self.transport = transport
        self.server.connections.append(self)
        if self.server.on_connect is not None:
            self._start(self.server.on_connect)

    def data_received(self, data):
        self.received += data
        end = self.received.find(b"\r\n\r\n")
        if end < 0 or self.server.on_connect is not None:
            return
        line, _, fields = self.received[:end].decode().partition("\r\n")
        headers = {name.lower(): value for name, value in re.findall(r"(.+?): ?([^\r]*)", fields)}
        if len(self.received) >= end + 4 + int(headers.get("content-length", 0)):
            self.request = Request(line, headers, bytes(self.received[end + 4 :]))
            self.received.clear()
            self._start(self.server.script_for(self.request))

    def eof_received(self):
        self.transport.abort()

    def connection_lost(self, _):
        self.closed = True
        if self._playing:
            self._playing.cancel()

    def pause_writing(self):
        self._writable.clear()

    def resume_writing(self):
        self._writable.set()

    def _start(self, script):
        self._playing = asyncio.create_task(self._play(script))

    async def _play(self, step):
        if isinstance(step, bytes):
            if self.transport.is_closing():
                raise asyncio.CancelledError
            self.transport.write(step)
            self.sent += len(step)
            await self._writable.wait()
        elif isinstance(step, int | float):
            await asyncio.sleep(step)
        elif isinstance(step, asyncio.Event):
            await step.wait()
        elif callable(step):
            await self._play(step(self) or ())
        else:
            for inner in step:
                await self._play(inner)


class Server:
    """An async context manager. `answer` gives it scripts: one a request, and the last for ever."""

    def __init__(self, tls=None):
        self.connections = []
        self.requests = []
        self.on_connect = None  # A script to play at once, in place of speaking HTTP.
        self._scripts = [()]
        self._tls = tls

    async def __aenter__(self):
        self._listener = await asyncio.get_running_loop().create_server(
            lambda: Connection(self), "127.0.0.1", 0, ssl=self._tls, backlog=4096
        )
        self.port = self._listener.sockets[0].getsockname()[1]
        self.url = f"{'https' if self._tls else 'http'}://127.0.0.1:{self.port}/v1"
        return self

    async def __aexit__(self, *_):
        self._listener.close()
        for connection in self.connections:
            if not connection.closed:
                connection.transport.abort()
        await self.all_closed()

    def answer(self, *scripts):
        self._scripts = list(scripts)

    def script_for(self, request):
        self.requests.append(request)
        return self._scripts.pop(0) if len(self._scripts) > 1 else self._scripts[0]

    async def all_closed(self):
        await until(lambda: all(connection.closed for connection in self.connections))

    async def sent_until_held_back(self):
        """The bytes sent on the last connection by the time that its client takes no more."""
        connection, before = self.connections[-1], None
        while connection.sent != before:
            before = connection.sent
            await asyncio.sleep(0.05)
        return before

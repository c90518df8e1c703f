"""The fake's socket: an aiohttp server on loopback, with a thread and an event loop of its own."""

import asyncio
import socket
import threading
from contextlib import suppress

from aiohttp import web

from mycomodel.testing.fake.engine import Answer, Engine
from mycomodel.testing.script import Cut, Stall

_MAX_REQUEST_BYTES = 32 * 2**20
_STEPS_TO_ACCEPT = 5  # of the event loop, from a new socket to its running handler
_TIME_TO_READ = 0.05  # before a reset, which would otherwise destroy what is still unread


class Listener:
    """Serves an engine from construction until `close`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        self.error: BaseException | None = None
        """The first exception that a script raised."""
        self._loop = asyncio.SelectorEventLoop()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="FakeProvider", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Drop every connection and stop the thread."""
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        server = web.Server(self._handle, handler_cancellation=True, access_log=None)
        listening = await self._loop.create_server(server, sock=self._socket, backlog=1024)
        await self._closing.wait()
        # asyncio leaks a connection that it is still setting up when its server closes. So stop
        # accepting first, and let those finish.
        self._loop.remove_reader(self._socket)
        for _ in range(_STEPS_TO_ACCEPT):
            await asyncio.sleep(0)
        listening.close()
        for connection in server.connections:
            if connection.transport is not None:
                connection.transport.abort()
        await server.shutdown()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.method != "POST":
            return web.Response(status=405)
        raw = await request.content.read()
        if len(raw) > _MAX_REQUEST_BYTES:
            return web.Response(status=413, text="Request exceeds the maximum size")
        try:
            answer = self._engine.answer(self.url, request.path, request.headers, raw)
        except BaseException as error:  # `pytest.fail` in a script does not raise an `Exception`
            self.error = self.error or error
            text = f"The script raised {error!r}"
            return web.Response(status=500, text=text, headers={"x-should-retry": "false"})
        if len(answer.pieces) == 1:
            return web.Response(status=answer.status, headers=answer.headers, body=answer.pieces[0])
        response = web.StreamResponse(status=answer.status, headers=answer.headers)
        with suppress(ConnectionError):
            await response.prepare(request)
            await _write(answer, request, response)
        return response


async def _write(answer: Answer, request: web.BaseRequest, response: web.StreamResponse) -> None:
    for piece in answer.pieces:
        if isinstance(piece, Stall):
            await asyncio.sleep(piece.seconds)
        elif isinstance(piece, Cut):
            if piece.reset:
                await asyncio.sleep(_TIME_TO_READ)
                if request.transport is not None:
                    request.transport.abort()
            return
        else:
            await response.write(piece)

"""One attempt: signs a request, posts it with any `HttpClient`, and drives its decoder."""

import traceback
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Protocol

from mycomodel.errors import GenerateError
from mycomodel.parts import GenerationEvent, GenerationFailure
from mycomodel.protocols.codec import Request
from mycomodel.transport.credentials import credential_of


class HttpResponse(Protocol):
    status: int
    headers: Mapping[str, str]

    async def read(self) -> bytes:
        """Whatever has arrived; empty at the end. Raises `GenerateError`."""

    async def drain(self) -> None:
        """Wait briefly for the body's end, so that the connection can be used again."""

    def close(self) -> None:
        """Close the connection, unless the body's end has returned it to its pool."""


class HttpClient(Protocol):
    @property
    def secrets(self) -> Sequence[str]:
        """Its own, such as a proxy's password."""

    async def post(self, url: str, headers: dict[str, str], body: bytes) -> HttpResponse:
        """Send a request once. Raises `GenerateError`."""


async def exchange(client: HttpClient, request: Request) -> AsyncIterator[list[GenerationEvent]]:
    """The events of each read. Closing this generator closes the socket."""
    response = await _send(client, request)
    if isinstance(response, GenerationFailure):
        yield [response]
        return
    try:
        decoder = request.decoder(response.status, response.headers)
        del request  # Its body may be large, and the stream long.
        while not decoder.done:
            try:
                chunk = await response.read()
                events = decoder.feed(chunk) if chunk else decoder.end()
                del chunk
            except GenerateError as error:
                events = decoder.fail(error)
            if decoder.done and isinstance(events[-1], GenerationFailure):
                response.close()  # Now, since a raised failure keeps its reader alive.
                yield events
                return
            if events:
                yield events
        await response.drain()
    finally:
        response.close()


async def _send(client: HttpClient, request: Request) -> HttpResponse | GenerationFailure:
    request.secrets += client.secrets
    try:
        return await _sign_and_post(client, request)
    except GenerateError as error:
        return request.failure(error)
    except BaseException as error:
        # Error trackers show each frame's locals, also for a cancellation or a caller's timeout.
        traceback.clear_frames(error.__traceback__)
        error.__context__ = error.__cause__ = None
        raise


async def _sign_and_post(client: HttpClient, request: Request) -> HttpResponse:
    """Only this frame and those below it hold the credential."""
    headers = request.headers(await credential_of(request.config.backend_config))
    return await client.post(request.url, headers, request.body)

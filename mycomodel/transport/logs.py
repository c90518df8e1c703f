"""Logs of what an attempt sent and got. Nothing here runs unless one of the loggers is enabled."""

import logging
import time
from collections.abc import AsyncGenerator, AsyncIterator, Sequence

from mycomodel._util.redaction import public_url
from mycomodel.parts import GenerationEvent, GenerationFailure, TokenUsage, TurnEnd
from mycomodel.protocols.codec import Request
from mycomodel.transport.exchange import HttpClient, HttpResponse, exchange

WIRE = 5
"""The level for bodies. It is below `DEBUG`, so that a root logger at `DEBUG` leaks no prompt."""

log = logging.getLogger("mycomodel")
wire_log = logging.getLogger("mycomodel.wire")


def logged_exchange(client: HttpClient, request: Request) -> AsyncIterator[list[GenerationEvent]]:
    if log.isEnabledFor(logging.DEBUG) or wire_log.isEnabledFor(WIRE):
        return _logged(_Tap(client, request), request)
    return exchange(client, request)


async def _logged(tap: "_Tap", request: Request) -> AsyncIterator[list[GenerationEvent]]:
    began, usage, has_ended = time.perf_counter(), None, False

    def report(outcome: str) -> None:
        tokens = f", {usage.input_tokens} tokens in and {usage.output_tokens} out" if usage else ""
        tap.log_response_body()
        log.debug(
            "%s: POST %s (%d bytes): %s after %.3f s%s; %s",
            *(request.config.model.key, public_url(request.url), len(request.body), outcome),
            *(time.perf_counter() - began, tokens, tap.summary()),
        )

    batches = exchange(tap, request)
    try:
        async for batch in batches:
            usage = next((event for event in batch if type(event) is TokenUsage), usage)
            if isinstance(last := batch[-1], TurnEnd | GenerationFailure):
                has_ended = True
                # Only an error's class, since its message may quote the prompt.
                report(last.reason if isinstance(last, TurnEnd) else type(last.cause).__name__)
            yield batch
    finally:
        assert isinstance(batches, AsyncGenerator)
        await batches.aclose()
        if not has_ended:
            report("closed")


class _Tap:
    """Stands in for one request's client, and then for its response."""

    def __init__(self, client: HttpClient, request: Request) -> None:
        self.secrets: Sequence[str] = client.secrets
        self.status = 0
        self._client = client
        self._request = request
        self._size = 0
        self._chunks: list[bytes] | None = [] if wire_log.isEnabledFor(WIRE) else None

    async def post(self, url: str, headers: dict[str, str], body: bytes) -> HttpResponse:
        self._log_body("request", body)
        self._response = await self._client.post(url, headers, body)
        self.status, self.headers = self._response.status, self._response.headers
        return self

    async def read(self) -> bytes:
        chunk = await self._response.read()
        self._size += len(chunk)
        if self._chunks is not None:
            self._chunks.append(chunk)
        return chunk

    async def drain(self) -> None:
        await self._response.drain()

    def close(self) -> None:
        self._response.close()

    def summary(self) -> str:
        return f"HTTP {self.status} ({self._size} bytes)" if self.status else "no response"

    def log_response_body(self) -> None:
        """In one piece, since an echoed secret may be split between reads."""
        if self.status and self._chunks is not None:
            self._log_body("response", b"".join(self._chunks))

    def _log_body(self, direction: str, body: bytes) -> None:
        if self._chunks is not None:
            text = self._request.redactor().text(body.decode(errors="backslashreplace"))
            wire_log.log(WIRE, "%s: %s body: %s", self._request.config.model.key, direction, text)

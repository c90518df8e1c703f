"""One request and its streamed response."""

import asyncio
import inspect
import io
import ssl
from collections.abc import AsyncIterator, Callable
from functools import lru_cache
from typing import Any

import aiohttp
from yarl import URL

from mycomodel._util.redaction import url_secrets
from mycomodel.config import public_url
from mycomodel.errors import AuthenticationError, GenerateError, NetworkError, StreamTimeoutError
from mycomodel.parts import GenerationEvent, GenerationFailure
from mycomodel.protocols.codec import Codec, Request
from mycomodel.transport import environment
from mycomodel.transport.body import NETWORK_FAULTS, Body
from mycomodel.transport.pool import shared_session

# aiohttp warns about larger bytes, and writes a file in pieces instead.
_LARGEST_PLAIN_BODY = 2**20


class Transport:
    """Sends one model's requests. Each `exchange` is one attempt."""

    def __init__(self, codec: Codec, session: aiohttp.ClientSession | None) -> None:
        self._codec = codec
        self._backend = backend = codec.config.backend_config
        self._session = session
        url = _parsed(codec.endpoint.url())
        self._proxy = environment.proxy_for(url) if backend.proxy is None else backend.proxy.strip()
        self._settings: dict[str, Any] = {
            # A redirect would carry the token and the prompt to another host.
            "allow_redirects": False,
            "raise_for_status": False,
            # aiohttp tries to resume reading at each HTTP chunk that it takes below this size.
            "read_bufsize": 2**14,
            "timeout": aiohttp.ClientTimeout(total=None, sock_connect=backend.connect_timeout),
            "proxy": self._proxy or None,
        }
        secure = url.scheme == "https" or (self._proxy or "").startswith("https")
        if secure and not session and (context := environment.tls_context()):
            self._settings["ssl"] = context

    async def exchange(self, request: Request) -> AsyncIterator[list[GenerationEvent]]:
        """The events of each read. Closing this generator closes the socket."""
        loop = asyncio.get_running_loop()
        response = await self._send(request, loop)
        if isinstance(response, GenerateError):
            yield [self._codec.failure(response, request.secrets)]
            return
        body = Body(response, self._backend.idle_timeout, loop)
        try:
            decoder = request.decoder(response.status, response.headers)
            del request  # Its body may be large, and the stream long.
            while not decoder.done:
                try:
                    chunk = await body.read()
                    events = decoder.feed(chunk) if chunk else decoder.end()
                    del chunk
                except NETWORK_FAULTS as fault:
                    events = decoder.fail(self._explain(fault))
                if decoder.done and isinstance(events[-1], GenerationFailure):
                    body.close()  # Now, since a raised failure keeps its reader alive.
                    yield events
                    return
                if events:
                    yield events
            await body.drain()
        finally:
            body.close()

    async def _send(
        self, request: Request, loop: asyncio.AbstractEventLoop
    ) -> aiohttp.ClientResponse | GenerateError:
        if self._proxy:
            if not environment.is_usable(self._proxy):
                # The URL is not quoted, since a malformed one cannot be cleared of its secrets.
                return NetworkError(
                    "the proxy is not a valid http:// or https:// URL; check HTTPS_PROXY and its"
                    " kin, or pass proxy=, with '' for none"
                )
            request.secrets += url_secrets(self._proxy)
        large = len(request.body) > _LARGEST_PLAIN_BODY
        try:
            token = self._backend.auth_token
            headers = request.headers(await _ask(token) if callable(token) else None)
            session = self._session or await shared_session(loop)
            async with asyncio.timeout(self._backend.idle_timeout):
                return await session.post(
                    _parsed(request.url),
                    data=io.BytesIO(request.body) if large else request.body,
                    headers=headers,
                    **self._settings,
                )
        except GenerateError as error:
            return error
        except NETWORK_FAULTS as fault:
            return self._explain(fault)

    def _explain(self, fault: Exception) -> GenerateError:
        """Our own words: aiohttp's errors quote the request, and cut pieces of the answer."""
        place = public_url(self._codec.endpoint.url())
        if self._proxy:
            place += f" through the proxy {public_url(self._proxy)}"
        match fault:
            case aiohttp.ConnectionTimeoutError():
                limit = f"connect_timeout ({self._backend.connect_timeout} s)"
                return StreamTimeoutError(
                    f"no connection to {place} within {limit}", retryable=True
                )
            case TimeoutError():
                limit = f"idle_timeout ({self._backend.idle_timeout} s)"
                return StreamTimeoutError(f"{place} was silent for {limit}", retryable=True)
            case aiohttp.ClientConnectorCertificateError(certificate_error=cause):
                hint = "to trust a private authority, set SSL_CERT_FILE"
                return NetworkError(f"the certificate of {place} was refused: {cause}; {hint}")
            case aiohttp.ClientConnectorError(os_error=ssl.SSLError(reason="WRONG_VERSION_NUMBER")):
                return NetworkError(f"{place} does not speak TLS; check the scheme in base_url")
            case aiohttp.ClientConnectorError(os_error=cause):
                hint = "check base_url, and that the server is running"
                return NetworkError(f"cannot connect to {place}: {cause}; {hint}", retryable=True)
            case aiohttp.ClientHttpProxyError(status=status):
                return NetworkError(
                    f"HTTP {status} on the way to {place}", status=status, retryable=status >= 500
                )
            case aiohttp.InvalidURL() | aiohttp.NonHttpUrlClientError():
                return NetworkError(f"{place} is not an address that can be used")
            case _ if "decode content-encoding" in str(fault):
                return NetworkError(f"the content-encoding from {place} cannot be decoded")
            case aiohttp.ClientResponseError() | aiohttp.http.HttpProcessingError():
                return NetworkError(f"the answer from {place} is not valid HTTP", retryable=True)
        kind = type(fault).__name__
        return NetworkError(f"the connection to {place} broke ({kind})", retryable=True)


async def _ask(for_token: Callable[[], Any]) -> Any:
    try:
        token = for_token()
        token = await token if inspect.isawaitable(token) else token
    except Exception as error:
        raise AuthenticationError(f"the auth_token function raised {error!r}") from error
    if token is None:
        raise AuthenticationError("the auth_token function returned None")
    return token


@lru_cache(maxsize=256)
def _parsed(url: str) -> URL:
    return URL(url, encoded=True)

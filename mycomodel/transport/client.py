"""The `HttpClient` on aiohttp."""

import asyncio
import ssl
from functools import lru_cache
from typing import Any

# First, since it sets how aiohttp is loaded.
from mycomodel.transport import workarounds

# isort: split
import aiohttp
from yarl import URL

from mycomodel._util.redaction import public_url, url_secrets
from mycomodel.config import BackendConfig
from mycomodel.errors import GenerateError, NetworkError, StreamTimeoutError
from mycomodel.transport import environment
from mycomodel.transport.body import Body
from mycomodel.transport.pool import shared_session
from mycomodel.transport.sockets import NoTlsError

_NETWORK_FAULTS = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError)


class AiohttpClient:
    """Posts one model's requests, all of which go to the host of `endpoint`."""

    def __init__(
        self, endpoint: str, backend: BackendConfig, session: aiohttp.ClientSession | None
    ) -> None:
        self._endpoint = endpoint
        self._backend = backend
        self._session = session
        url = _parsed(endpoint)
        self._proxy = environment.proxy_for(url) if backend.proxy is None else backend.proxy.strip()
        connector = session and session.connector
        may_queue = bool(connector and (connector.limit or connector.limit_per_host))
        self._settings: dict[str, Any] = {
            # A redirect would carry the token and the prompt to another host.
            "allow_redirects": False,
            "raise_for_status": False,
            # Reading pauses at twice this, which also bounds the work of decoding one read.
            "read_bufsize": 2**15,
            "timeout": workarounds.connect_limit(backend.connect_timeout, may_queue),
            "proxy": self._proxy or None,
        }
        secure = url.scheme == "https" or (self._proxy or "").startswith("https")
        places = environment.certificate_places()
        if secure and not session and places != workarounds.LOADED_PLACES:
            self._settings["ssl"] = environment.tls_context(places)
        self._proxy_is_usable = not self._proxy or environment.is_usable(self._proxy)
        self.secrets = tuple(url_secrets(self._proxy or "")) if self._proxy_is_usable else ()

    async def post(self, url: str, headers: dict[str, str], body: bytes) -> Body:
        if not self._proxy_is_usable:
            # The URL is not quoted, since a malformed one cannot be cleared of its secrets.
            raise NetworkError(
                "the proxy is not a valid http:// or https:// URL; check HTTPS_PROXY and its"
                " kin, or pass proxy=, with '' for none"
            )
        loop = asyncio.get_running_loop()
        session = self._session or await shared_session(loop)
        try:
            async with asyncio.timeout(self._backend.idle_timeout):
                response = await session.post(
                    _parsed(url),
                    data=workarounds.as_upload(body) if self._session else body,
                    headers=headers,
                    **self._settings,
                )
        except _NETWORK_FAULTS as fault:
            workarounds.drop_idle_connections(session, _parsed(url))
            raise self._explain(fault) from None
        return Body(response, self._backend.idle_timeout, loop, self._explain)

    def _explain(self, fault: BaseException) -> GenerateError:
        """Our own words: aiohttp's errors quote the request, and cut pieces of the answer."""
        place = public_url(self._endpoint)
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
            case aiohttp.ClientConnectorError(
                os_error=ssl.SSLError(reason="WRONG_VERSION_NUMBER") | NoTlsError()
            ):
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


@lru_cache(maxsize=256)
def _parsed(url: str) -> URL:
    return URL(url, encoded=True)

"""The part of a request that follows from its options, whatever the history."""

from mycomodel._util.redaction import header_secrets
from mycomodel.auth.signer import Signer
from mycomodel.protocols.decoding.expectations import expectations_of
from mycomodel.protocols.driver import Driver, Route
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.protocols.endpoint import Endpoint


class RequestTemplate:
    """Calls that give no options of their own share one. Raises `GenerateError`."""

    def __init__(
        self, endpoint: Endpoint, driver: Driver, route: Route, options: ResolvedOptions
    ) -> None:
        self.route = route
        self.options = options
        self.url = endpoint.url(route, options)
        self.secrets = tuple(header_secrets(options.headers))
        self.expected = expectations_of(options, driver.stop_reasons)
        self._own_headers = endpoint.own_headers(options)
        self._unsigned = {
            "content-type": "application/json",
            "accept": f"{driver.framing.media_type}, application/json",
            "accept-encoding": "identity",
            "user-agent": "mycomodel",
            **driver.headers(options),
            **self._own_headers,
        }

    def headers(self, signer: Signer, body: bytes) -> dict[str, str]:
        """The caller's own headers replace any other, a signer's too."""
        signed = signer.sign(self.url, self._unsigned, body)
        return {**self._unsigned, **signed, **self._own_headers}

"""AWS Signature Version 4, computed by botocore."""

import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from mycomodel._util.headers import is_header_value
from mycomodel.auth.bedrock_hosts import bedrock_scope
from mycomodel.auth.signer import Signer
from mycomodel.errors import AuthenticationError


class AwsKeys:
    """Keys as botocore's signer reads them. Unlike botocore's own tuple, its `repr` shows none."""

    def __init__(self, frozen: Any, region: str | None) -> None:
        self.access_key: str = (frozen.access_key or "").strip()
        self.secret_key: str = (frozen.secret_key or "").strip()
        self.token: str = (frozen.token or "").strip()
        self.region = region
        self.secrets = (self.access_key, self.secret_key, self.token)
        if not self.access_key or not self.secret_key:
            raise AuthenticationError("the AWS access key or its secret is empty")
        if not all(map(is_header_value, self.secrets)):
            raise AuthenticationError("the AWS credentials hold a control character")


class SigV4Signer(Signer):
    """Signs for the region and service that a Bedrock host names, or else for those given."""

    def __init__(self, keys: AwsKeys, region: str | None, service: str) -> None:
        self._keys = keys
        self._region = region or keys.region
        self._service = service

    @property
    def secrets(self) -> tuple[str, ...]:
        return self._keys.secrets

    def sign(self, url: str, headers: Mapping[str, str], body: bytes) -> Mapping[str, str]:
        # The thread that fetched the keys has loaded these.
        from botocore.auth import SigV4Auth  # type: ignore[import-untyped]
        from botocore.awsrequest import AWSRequest  # type: ignore[import-untyped]

        parts = urlsplit(url)
        sigv4 = SigV4Auth(self._keys, *self._scope(parts.hostname or ""))
        added = {"x-amz-date": time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())}
        if self._keys.token:
            added["x-amz-security-token"] = self._keys.token
        covered = {name: value for name, value in headers.items() if _is_signed(name)}
        # As `params`, the query is put in canonical form; in the URL, it would be taken as it is.
        query = parse_qsl(parts.query, keep_blank_values=True)
        request = AWSRequest("POST", url, covered | added, body, query)
        request.context["timestamp"] = added["x-amz-date"]

        # These are the steps of `add_auth`, which would write the session token to the debug log.
        text = sigv4.string_to_sign(request, sigv4.canonical_request(request))
        signed = sigv4.headers_to_sign(request)
        added["host"] = signed["host"]  # An HTTP client might spell it another way.
        added["authorization"] = (
            f"AWS4-HMAC-SHA256 Credential={sigv4.scope(request)},"
            f" SignedHeaders={sigv4.signed_headers(signed)},"
            f" Signature={sigv4.signature(text, request)}"
        )
        return added

    def _scope(self, host: str) -> tuple[str, str]:
        """The service and the region."""
        if scope := bedrock_scope(host):
            return scope
        if not self._region:
            raise AuthenticationError(
                f"AwsAuth has no region to sign for, since {host} is not a Bedrock host and the"
                " session has none; set AWS_DEFAULT_REGION, or use AwsAuth().with_region(...)"
            )
        return self._service, self._region


def _is_signed(name: str) -> bool:
    """A proxy may rewrite any other header, such as `accept-encoding`."""
    return name in ("content-type", "host") or name.startswith("x-amz")

"""AWS credentials, found and refreshed by botocore. They need the extra `mycomodel[aws]`."""

import inspect
import os
import re
import threading
from collections.abc import Iterable
from typing import Any, Self

from mycomodel.auth.signer import Auth, Signer
from mycomodel.auth.sigv4 import AwsKeys, SigV4Signer
from mycomodel.auth.source import CredentialSource
from mycomodel.errors import AuthenticationError

_SCOPE_PART = re.compile(r"[a-z0-9-]+")


class AwsAuth(Auth):
    """Signs each attempt with AWS Signature Version 4.

    A Bedrock host names the region to sign for. Any other host gets the session's region.

    Args:
        session: A `boto3` or `botocore` session. Without one, the first call looks for
            credentials where the AWS CLI does, and so does each unpickled copy. A session
            cannot be pickled.

    Raises:
        ImportError: The extra `mycomodel[aws]` is not installed.
    """

    def __init__(self, session: Any = None) -> None:
        getter = getattr(session, "get_credentials", None)
        if session is not None and (not getter or inspect.iscoroutinefunction(getter)):
            kind = type(session).__name__
            raise TypeError(f"session must be a boto3 or botocore Session, not {kind}")
        self._source = _AwsSource(session)
        self._region: str | None = None
        self._service = "bedrock"

    def with_region(self, region: str, service: str | None = None) -> Self:
        """A copy that shares these credentials, and signs so where the host is not Bedrock's.

        Args:
            region: Such as `us-east-1`.
            service: `bedrock-mantle` for a gateway to Mantle. By default it stays as it is.
        """
        service = self._service if service is None else service
        for field, value in (("region", region), ("service", service)):
            if not isinstance(value, str) or not _SCOPE_PART.fullmatch(value):
                raise ValueError(f"{field} must be lower-case letters, digits and hyphens")
        bound = object.__new__(type(self))
        vars(bound).update(vars(self), _region=region, _service=service)
        return bound

    async def signer(self) -> Signer:
        """The keys for one attempt, refreshed in a thread if they are about to expire."""
        return SigV4Signer(await self._source.get(), self._region, self._service)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AwsAuth) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[object, ...]:
        return id(self._source.session), self._region, self._service

    def __repr__(self) -> str:
        made = "AwsAuth()" if self._source.session is None else "AwsAuth(<session>)"
        return f"{made}.with_region({self._region!r}, {self._service!r})" if self._region else made


class _AwsSource(CredentialSource[AwsKeys]):
    name, module, extra = "AwsAuth", "botocore", "aws"

    def __init__(self, session: Any) -> None:
        super().__init__()
        self.session = session
        self._chain_session: Any = None
        self._pid = os.getpid()
        # One value, so that no thread sees half an update: botocore's credentials, their frozen
        # form (`None` if it never changes), and the keys made from that.
        self._held: tuple[Any, Any, AwsKeys] | None = None

    def fresh(self) -> AwsKeys | None:
        if not self._held:
            return None
        credentials, frozen, keys = self._held
        if frozen is None:
            return keys
        # Another user of the session may have refreshed them, and each public way to ask can block.
        is_current = getattr(credentials, "_frozen_credentials", None) is frozen
        return keys if is_current and not credentials.refresh_needed() else None

    def fetch(self) -> AwsKeys:
        import botocore.session  # type: ignore[import-untyped]
        from botocore.credentials import Credentials  # type: ignore[import-untyped]

        is_forked = self._pid != os.getpid()
        # The chain starts anew after a failure, to see a new login, and after a fork, so as not
        # to share the parent's connections.
        session = self.session or (None if is_forked else self._chain_session)
        session = session or botocore.session.get_session()
        self._chain_session = None
        credentials = session.get_credentials()
        if credentials is None:
            raise AuthenticationError(
                "AwsAuth found no credentials; set AWS_PROFILE, or AWS_ACCESS_KEY_ID and"
                " AWS_SECRET_ACCESS_KEY, or pass a session that has some"
            )
        if is_forked and self._was_forked_in_a_fetch():
            credentials._refresh_lock = threading.Lock()  # The parent's thread may still hold it.
        self._pid = os.getpid()
        frozen = credentials.get_frozen_credentials()
        keys = AwsKeys(frozen, _region_of(session))
        self._held = credentials, None if type(credentials) is Credentials else frozen, keys
        self._chain_session = session
        return keys

    def secrets(self) -> Iterable[str]:
        return self._held[2].secrets if self._held else ()

    def is_transient(self, error: Exception) -> bool:
        from botocore import exceptions

        if isinstance(error, exceptions.ClientError):
            status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
            code = error.response.get("Error", {}).get("Code") or ""
            return bool(status == 429 or status >= 500 or code.startswith("Throttling"))
        if isinstance(error, exceptions.ConnectionError | exceptions.HTTPClientError):
            return True
        # The provider for containers wraps a network fault in errors of its own.
        return isinstance(error.__context__, Exception) and self.is_transient(error.__context__)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.session is not None:
            raise TypeError(
                "an AWS session cannot be pickled; use AwsAuth() without one, which finds its"
                " credentials in each process"
            )
        return _AwsSource, (None,)


def _region_of(session: Any) -> str | None:
    if hasattr(session, "get_config_variable"):
        return session.get_config_variable("region")  # type: ignore[no-any-return]
    return getattr(session, "region_name", None)

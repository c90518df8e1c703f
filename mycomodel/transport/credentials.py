"""Fetches the credential for one attempt."""

import inspect
from collections.abc import Callable
from typing import Any

from mycomodel.auth.signer import Signer
from mycomodel.config import BackendConfig
from mycomodel.errors import AuthenticationError


async def credential_of(backend: BackendConfig) -> str | Signer | None:
    """`None` stands for the configured token."""
    if backend.auth:
        return await backend.auth.signer()
    return await _ask(backend.auth_token) if callable(backend.auth_token) else None


async def _ask(for_token: Callable[[], Any]) -> str:
    try:
        token = for_token()
        token = await token if inspect.isawaitable(token) else token
    except Exception as error:
        raise AuthenticationError(f"the auth_token function raised {error!r}") from error
    if token is None:
        raise AuthenticationError("the auth_token function returned None")
    return token  # type: ignore[no-any-return]

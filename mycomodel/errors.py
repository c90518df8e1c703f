"""The exceptions.

MycoError
├── ModelCreationError
├── ParseError
└── GenerateError
    ├── HistoryError
    ├── RequestTooLargeError
    ├── RefusalError
    ├── MalformedResponseError
    └── ExecutionError
        ├── AuthenticationError
        ├── RateLimitError
        ├── QuotaError
        ├── NetworkError
        ├── StreamTimeoutError
        └── ReplayRefusedError
"""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from mycomodel.usage import TokenUsage


class Recovery(StrEnum):
    """What the history needs before another attempt. It does not say whether to make one."""

    RETRY = "retry"
    """Nothing that is known."""
    OMIT_LAST_MESSAGE = "omit_last_message"
    """It must shrink: see `history.omit_last` and `history.trim`."""
    REPAIR_HISTORY = "repair_history"
    """See `history.repair`."""
    DROP_REPLAY = "drop_replay"
    """See `history.without_replay`."""


class MycoError(Exception):
    """The base of this library's errors."""


class ModelCreationError(MycoError):
    """The configuration cannot work."""


class ParseError(MycoError, ValueError):
    """A tool's input or a structured reply does not fit the type that was asked for."""


class GenerateError(MycoError):
    """An attempt failed. Raised as such when the endpoint cannot carry what was asked for.

    Attributes:
        retryable: Whether the same request may succeed later.
        retry_after: The seconds that the server asked us to wait.
        status: The HTTP status, or the one that an error inside a stream stands for.
        request_id: The provider's id for the request.
        message_index: The place in the history of the message at fault.
        partial_text: The text that arrived before the failure.
        usage: The tokens reported before the failure.
        headers: The response's, with names in lower case; empty if there was none.
        code: The provider's own name for the error.
        body: What the provider sent for it: JSON as plain values, or else text.
    """

    def __init__(
        self,
        message: str = "",
        *,
        retryable: bool = False,
        retry_after: float | None = None,
        status: int | None = None,
        request_id: str | None = None,
        message_index: int | None = None,
        partial_text: str = "",
        usage: TokenUsage | None = None,
        headers: Mapping[str, str] | None = None,
        code: str | None = None,
        body: Any = None,
    ) -> None:
        super().__init__(message)
        self.retryable = retryable
        self.retry_after = retry_after
        self.status = status
        self.request_id = request_id
        self.message_index = message_index
        self.partial_text = partial_text
        self.usage = usage
        self.headers: Mapping[str, str] = headers or {}
        self.code = code
        self.body = body

    def recovery(self) -> Recovery:
        """What the history needs before another attempt."""
        match self:
            case RequestTooLargeError():
                return Recovery.OMIT_LAST_MESSAGE
            case HistoryError():
                return Recovery.REPAIR_HISTORY
            case ReplayRefusedError():
                return Recovery.DROP_REPLAY
        return Recovery.RETRY


class HistoryError(GenerateError):
    """The history is not valid, or a stored one cannot be read. Nothing was sent."""


class RequestTooLargeError(GenerateError):
    """The request overflows the context window, or has too many bytes."""


class RefusalError(GenerateError):
    """The model refused, or a content filter stopped it. `partial_text` holds its words."""


class MalformedResponseError(GenerateError):
    """The reply breaks the protocol or a size limit, or holds a call that is not whole."""


class ExecutionError(GenerateError):
    """The server or the network failed the request."""


class AuthenticationError(ExecutionError):
    """The token is missing, wrong or not allowed to do this."""


class RateLimitError(ExecutionError):
    """A rate limit was hit."""


class QuotaError(ExecutionError):
    """Credit or a spending limit is used up, so waiting will not help."""


class NetworkError(ExecutionError):
    """The connection failed, or ended before the reply did."""


class StreamTimeoutError(ExecutionError):
    """The server was silent for longer than `idle_timeout` or `connect_timeout`."""


class ReplayRefusedError(ExecutionError):
    """The provider refused reasoning that was sent back to it."""

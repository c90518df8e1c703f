"""Every fact about one protocol. Shared code reads these, and never asks which protocol it has."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec import Struct, field

from mycomodel.config import BackendConfig, Dialect
from mycomodel.protocols.decoding.reader import Reader, ReplyContext
from mycomodel.protocols.decoding.stop_reasons import COMMON_STOP_REASONS, StopReasons
from mycomodel.protocols.encoding.options import RequestRules, ResolvedOptions
from mycomodel.protocols.encoding.turns import Conversation, Spelling
from mycomodel.protocols.framing import Framing

Body = dict[str, Any]


class Route(Struct, frozen=True):
    """Where one operation is posted."""

    path: Callable[[str, ResolvedOptions], str]
    """From the path of `base_url` to the whole path, which may end in a query."""
    envelope: Callable[[Body, ResolvedOptions], Body] | None = None
    """Reshapes the request's top-level fields, after `extra_body` is merged in."""


class Counting(Struct, frozen=True):
    """An endpoint that counts the input tokens of a request."""

    route: Route
    input_tokens: Callable[[Body], int]
    """Reads its answer."""


class Probe(Struct, frozen=True, kw_only=True):
    """A question about the model, which is asked once, before the first request that needs it."""

    field: str
    """The field of `Dialect` that it settles. It is not asked if the caller gives that field."""
    is_needed: Callable[[Conversation], bool]
    route: Route
    body: Callable[[ResolvedOptions], Body]
    read: Callable[[Body], Dialect]
    """From its answer to the changes in the model's rules."""


class Driver(Struct, frozen=True, kw_only=True):
    """A protocol. Provisional."""

    backend: type[BackendConfig]
    rules: RequestRules
    dialect: Dialect = Dialect()
    """What holds on this protocol whoever serves it. Only the caller's own rules outrank it."""
    route: Route
    key_header: str | Callable[[str], str | None] | None = None
    """The header for an API key, or a function from the path of `base_url` to that header.
    `None` sends the key as a bearer token."""
    headers: Callable[[ResolvedOptions], Mapping[str, str]] = lambda _: {}
    spelling: Spelling
    build_request: Callable[[ResolvedOptions, Conversation], Struct]

    framing: Framing
    reader: Callable[[ReplyContext], Reader[Any]]
    stop_reasons: StopReasons = field(default_factory=COMMON_STOP_REASONS.copy)
    recognises: Callable[[Any], bool] = lambda _: False
    """Whether a JSON value is a reply or a first event of this protocol and of no other."""
    overflow_hint: str | None = None
    """Added to the server's refusal of a prompt that is too long."""

    counting: Counting | None = None
    probe: Probe | None = None
    variants: "Mapping[str, Driver]" = {}
    """By provider, where one hosts the protocol with its own URL, envelope or auth."""
    tracing_name: str | None = None
    """The provider that OpenTelemetry names for an unknown server that speaks this protocol."""

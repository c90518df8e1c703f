"""The pure core's front door: a history in, a request out, and a decoder for its response."""

from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module
from typing import Any, Unpack

import msgspec

from mycomodel._util import json_text
from mycomodel._util.redaction import scrub
from mycomodel.config import GenerativeModelConfig, Options, Protocol, public_url
from mycomodel.errors import (
    AuthenticationError,
    GenerateError,
    ModelCreationError,
    RequestTooLargeError,
)
from mycomodel.messages import Message
from mycomodel.parts import GenerationFailure
from mycomodel.protocols.decoding.builder import Reply
from mycomodel.protocols.decoding.response import Decoder
from mycomodel.protocols.driver import Counting, Driver
from mycomodel.protocols.encoding.options import Call, merged
from mycomodel.protocols.endpoint import Endpoint, is_header_value
from mycomodel.protocols.failures import classify
from mycomodel.protocols.replay import digest

_PACKAGES = {
    Protocol.ANTHROPIC_MESSAGES: "anthropic",
    Protocol.OPENAI_RESPONSES: "responses",
    Protocol.OPENAI_COMPLETIONS: "completions",
}
_LIMIT_FIELDS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_REQUEST_ID_HEADERS = ("request-id", "x-request-id", "apim-request-id")
_READ = {*_REQUEST_ID_HEADERS, *classify.HEADERS, "content-type"}
_MESSAGE_HEAD, _MESSAGE_TAIL = 700, 250  # The tail holds the hint.


class Codec:
    """Translates for one configuration, with no I/O, under any HTTP client. Provisional.

        request = Codec(config).request(history)
        response = post(request.url, headers=request.headers(), body=request.body)
        decoder = request.decoder(response.status, response.headers)
        for chunk in response:
            yield from decoder.feed(chunk)
        yield from decoder.end()

    Raises `ModelCreationError` if the configuration cannot work.
    """

    def __init__(self, config: GenerativeModelConfig) -> None:
        if not isinstance(config, GenerativeModelConfig):
            raise TypeError(f"expected a GenerativeModelConfig, not {type(config).__name__}")
        spec, backend = config.model, config.backend_config
        self.config = config
        try:
            self.endpoint = endpoint = Endpoint(config)
            model = "" if endpoint.dialect.shares_reasoning else spec.api_id
            origin = digest(spec.protocol, endpoint.url(), endpoint.userinfo, model)
            self._call = Call(spec=spec, dialect=endpoint.dialect, origin=origin).with_options(
                Options(
                    system_prompt=config.system_prompt,
                    tools=config.tools,
                    effort=backend.effort,
                    max_output_tokens=backend.max_output_tokens,
                    extra_body=backend.extra_body,
                )
            )
        except (ModelCreationError, GenerateError) as error:
            raise ModelCreationError(f"{spec.key}: {error}") from None
        # Loaded late, so that a program pays only for the protocols that it speaks.
        self.driver: Driver = import_module(f"{__package__}.{_PACKAGES[spec.protocol]}").DRIVER

    def request(self, history: Sequence[Message], **options: Unpack[Options]) -> "Request":
        """Encode a call. Raises `GenerateError` if it cannot be sent."""
        return Request(self, self._call.with_options(options), history, None)

    def count_request(self, history: Sequence[Message], **options: Unpack[Options]) -> "Request":
        """Encode a call for the token-counting endpoint. Its reply holds only a `TokenUsage`."""
        if not self.driver.counting:
            raise GenerateError(
                f"{self.config.model.protocol} has no endpoint that counts tokens;"
                " history.estimate_tokens gives an estimate"
            )
        return Request(self, self._call.with_options(options), history, self.driver.counting)

    def failure(self, error: GenerateError, secrets: Sequence[str] = ()) -> GenerationFailure:
        """An error as users see it: named after the model, bounded, and with no secret in it."""
        backend = self.config.backend_config
        message = scrub(json_text.mend_surrogates(str(error)), backend, *secrets)
        if len(message) > _MESSAGE_HEAD + _MESSAGE_TAIL:
            message = f"{message[:_MESSAGE_HEAD]} ... {message[-_MESSAGE_TAIL:]}"
        if error.status in (404, 405):
            message += f" (the endpoint is {public_url(self.endpoint.url())})"
        if error.request_id:
            error.request_id = scrub(error.request_id, backend, *secrets)[:200]
            message += f" (request id {error.request_id!a})".replace("'", "")
        error.args = (f"{self.config.model.key}: {message}",)
        error.partial_text = scrub(error.partial_text, backend, *secrets)
        # What the error was raised from may hold the request, with its headers.
        error.__context__ = error.__traceback__ = None
        return GenerationFailure.of(error)


class Request:
    """One encoded call: POST `body` to `url` with `headers()`. Provisional."""

    def __init__(
        self, codec: Codec, call: Call, history: Sequence[Message], counting: Counting | None
    ) -> None:
        self._codec = codec
        self._call = call
        self._reader = counting.reader if counting else codec.driver.reader
        self._transcript = codec.driver.transcript(call, history)
        self.secrets: list[str] = []
        """More values to keep out of errors, besides the configuration's own."""
        body: Any = codec.driver.request(call, self._transcript)
        self._limit = getattr(body, "max_tokens", None) or call.max_output_tokens or None
        if call.extra_body or counting:
            body = _reshaped(body, call.extra_body, counting)
            limits = (body.get(name) for name in _LIMIT_FIELDS)
            self._limit = next((limit for limit in limits if isinstance(limit, int)), None)
        self.url = codec.endpoint.url(counting.path if counting else "")
        self.body = json_text.encode(body)
        most = codec.config.backend_config.max_request_bytes or call.dialect.max_request_bytes
        if most and len(self.body) > most:
            raise RequestTooLargeError(
                f"the request has {len(self.body):,} bytes; max_request_bytes is {most:,}"
            )

    def headers(self, token: str | None = None) -> dict[str, str]:
        """The headers to send. Give the `token` if the configuration has a function for it."""
        given = self._codec.config.backend_config.auth_token if token is None else token
        if not isinstance(given, str) or not is_header_value(given := given.strip()):
            raise AuthenticationError("the token must be a str with no line break in it")
        self.secrets.append(given)
        return self._codec.endpoint.headers(given, self._codec.driver.headers(self._call))

    def decoder(self, status: int, headers: Mapping[str, str]) -> Decoder:
        """A decoder for the response that has this status and these headers."""
        headers = {n: value for name, value in headers.items() if (n := name.lower()) in _READ}
        request_id = next(filter(None, map(headers.get, _REQUEST_ID_HEADERS)), None)
        reader = self._reader(self._transcript, self._limit, Reply(request_id))
        return Decoder(status, headers, reader, partial(self._codec.failure, secrets=self.secrets))

    def __repr__(self) -> str:
        return f"<Request to {public_url(self.url)}, {len(self.body)} bytes>"


def _reshaped(
    request: msgspec.Struct, extra_body: dict[str, Any], counting: Counting | None
) -> dict[str, Any]:
    everything = msgspec.structs.asdict(request).items()
    fields = {name: value for name, value in everything if value is not msgspec.UNSET}
    for name in extra_body.keys() & fields.keys():
        fields[name] = msgspec.to_builtins(fields[name])
    fields = merged(fields, extra_body)
    return (
        {name: fields[name] for name in counting.fields if name in fields} if counting else fields
    )

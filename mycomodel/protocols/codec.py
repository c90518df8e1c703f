"""Translation with no I/O: a history in, a request out, and a decoder for its response."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Unpack, cast

import msgspec

from mycomodel._util import json_text
from mycomodel._util.redaction import Redactor, public_url
from mycomodel.auth.signer import Signer
from mycomodel.config import Dialect, GenerativeModelConfig, Options
from mycomodel.errors import GenerateError, ModelCreationError, RequestTooLargeError
from mycomodel.messages import Message
from mycomodel.parts import GenerationFailure
from mycomodel.protocols.decoding.counting import CountReader
from mycomodel.protocols.decoding.reader import ReplyContext
from mycomodel.protocols.decoding.response import Decoder
from mycomodel.protocols.driver import Body, Counting, Driver, Route
from mycomodel.protocols.encoding.options import (
    ResolvedOptions,
    deep_merge,
    overlay_options,
    resolve_options,
)
from mycomodel.protocols.encoding.plan import plan_conversation
from mycomodel.protocols.encoding.window import least_input_tokens
from mycomodel.protocols.endpoint import Endpoint
from mycomodel.protocols.registry import driver_for, protocol_of
from mycomodel.protocols.replay import digest
from mycomodel.protocols.template import RequestTemplate
from mycomodel.providers.resolution import provider_of

_REQUEST_ID_HEADERS = ("request-id", "x-request-id", "apim-request-id", "x-amzn-requestid")
_MESSAGE_HEAD, _MESSAGE_TAIL = 700, 250  # The tail holds the hint.


class Codec:
    """Translates for one configuration, with no I/O, under any HTTP client. Provisional.

        request = Codec(config).request(history)
        response = post(request.url, headers=request.headers(), body=request.body)
        decoder = request.decoder(response.status, response.headers)
        for chunk in response:
            yield from decoder.feed(chunk)
        yield from decoder.end()

    `probed` is for `ProbeRequest`. Raises `ModelCreationError` if the configuration cannot work.
    """

    def __init__(self, config: GenerativeModelConfig, *, probed: Dialect | None = None) -> None:
        if not isinstance(config, GenerativeModelConfig):
            raise TypeError(f"expected a GenerativeModelConfig, not {type(config).__name__}")
        self.config = config
        self._usual: RequestTemplate | None = None
        driver = driver_for(config.model.protocol)
        try:
            self.driver = driver.variants.get(provider_of(config.backend_config).name, driver)
            self.endpoint = Endpoint(config, self.driver, probed)
            self._defaults = self._configured_options()
        except (ModelCreationError, GenerateError) as error:
            raise ModelCreationError(f"{config.model.key}: {error}") from None

    def request(self, history: Sequence[Message], **options: Unpack[Options]) -> "Request":
        """Encode a call. Raises `GenerateError` if it cannot be sent."""
        if options:
            return _Call(self, self._template(self.driver.route, options), history)
        self._usual = self._usual or self._template(self.driver.route, {})
        return _Call(self, self._usual, history)

    def count_request(self, history: Sequence[Message], **options: Unpack[Options]) -> "Request":
        """Encode a call for the token-counting endpoint. Its reply holds only a `TokenUsage`."""
        if not (counting := self.driver.counting):
            raise GenerateError(
                f"{self.config.model.protocol} has no endpoint that counts tokens;"
                " history.estimate_tokens gives an estimate"
            )
        return _Call(self, self._template(counting.route, options), history, counting)

    def failure(
        self, error: GenerateError, secrets: Sequence[str] = (), url: str | None = None
    ) -> GenerationFailure:
        """An error as users see it: named after the model, bounded, and with no secret in it."""
        redactor = self.endpoint.redactor([*secrets])
        message = redactor.text(json_text.mend_surrogates(str(error)))
        error.code, error.body = redactor.json(error.code), redactor.json(error.body)
        if len(message) > _MESSAGE_HEAD + _MESSAGE_TAIL:
            message = f"{message[:_MESSAGE_HEAD]} ... {message[-_MESSAGE_TAIL:]}"
        if error.status in (404, 405):
            message += f" (the endpoint is {public_url(url or self._url)})"
        hint = self.driver.overflow_hint
        if hint and isinstance(error, RequestTooLargeError) and error.status not in (None, 413):
            message += f" (hint: {hint})"
        if error.request_id:
            error.request_id = redactor.text(error.request_id)[:200]
            message += f" (request id {error.request_id!a})".replace("'", "")
        error.args = (f"{self.config.model.key}: {message}",)
        # What the error was raised from may hold the request, with its headers.
        error.__context__ = error.__traceback__ = None
        return GenerationFailure.of(error)

    def _template(self, route: Route, options: Options) -> RequestTemplate:
        resolved = resolve_options(self._defaults, options)
        return RequestTemplate(self.endpoint, self.driver, route, resolved)

    def _configured_options(self) -> ResolvedOptions:
        spec, backend, endpoint = self.config.model, self.config.backend_config, self.endpoint
        bare = ResolvedOptions(spec=spec, dialect=endpoint.dialect, rules=self.driver.rules)
        self._url = endpoint.url(self.driver.route, bare)
        model = "" if endpoint.dialect.shares_reasoning else spec.api_id
        bare.origin = digest(str(spec.protocol), self._url, endpoint.userinfo, model)
        configured = Options(
            system_prompt=self.config.system_prompt,
            tools=self.config.tools,
            effort=backend.effort,
            max_output_tokens=backend.max_output_tokens,
            extra_body=backend.extra_body,
        )
        return overlay_options(bare, configured | cast(Options, self.config.options or {}))


class Request:
    """One encoded call: POST `body` to `url` with `headers()`. Provisional."""

    needs_probe = False
    """The body rests on a guess about the model, which a `ProbeRequest` would settle."""

    def __init__(self, codec: Codec, template: RequestTemplate, body: bytes) -> None:
        self.body = body
        self.url = template.url
        self.config = codec.config
        self.secrets = [*template.secrets]
        """More values to keep out of errors, besides the configuration's own."""
        self._codec = codec
        self._template = template
        self._framing = codec.driver.framing
        self._reader = codec.driver.reader
        self._prefix: Callable[[], str] | None = None
        self._continues: str | None = None
        self._expected = template.expected

    def headers(self, token: str | Signer | None = None) -> dict[str, str]:
        """The headers to send. Give the `token` if the configuration has a function for it."""
        signer = self._codec.endpoint.signer(token)
        self.secrets += signer.secrets
        return self._template.headers(signer, self.body)

    def decoder(self, status: int, headers: Mapping[str, str]) -> Decoder:
        """A decoder for the response that has this status and these headers."""
        codec, driver = self._codec, self._codec.driver
        redactor = self.redactor()
        headers = redactor.headers(headers)
        request_id = next(filter(None, map(headers.get, _REQUEST_ID_HEADERS)), None)
        context = ReplyContext(
            self._template.options,
            self._expected,
            redactor,
            headers,
            request_id,
            self._prefix,
            self._continues,
        )
        reader = self._reader(context)
        report = partial(codec.failure, secrets=self.secrets, url=self.url)
        return Decoder(status, self._framing, reader, report, partial(_foreign, driver))

    def redactor(self) -> Redactor:
        """What hides this request's secrets, once `headers` has been called."""
        return self._codec.endpoint.redactor(self.secrets)

    def failure(self, error: GenerateError) -> GenerationFailure:
        """The last event, if the request fails before there is a response."""
        return self._codec.failure(error, self.secrets, self.url)

    def __repr__(self) -> str:
        return f"<Request to {public_url(self.url)}, {len(self.body)} bytes>"


class _Call(Request):
    """A request that carries a history."""

    def __init__(
        self,
        codec: Codec,
        template: RequestTemplate,
        history: Sequence[Message],
        counting: Counting | None = None,
    ) -> None:
        driver, probe = codec.driver, codec.endpoint.probe
        options, route = template.options, template.route
        conversation = plan_conversation(history, options, driver.spelling)
        request = driver.build_request(options, conversation)
        if options.extra_body or route.envelope:
            fields = _with_extra_body(request, options.extra_body)
            body = json_text.encode(route.envelope(fields, options) if route.envelope else fields)
        else:
            body = json_text.encode(request)
        most = codec.config.backend_config.max_request_bytes or options.dialect.max_request_bytes
        if most and len(body) > most:
            raise RequestTooLargeError(
                f"the request has {len(body):,} bytes; max_request_bytes is {most:,}"
            )
        super().__init__(codec, template, body)
        self.needs_probe = bool(probe and probe.is_needed(conversation))
        self._prefix, self._continues = conversation.prefix, conversation.continues
        if counting:
            self._reader = partial(CountReader, input_tokens=counting.input_tokens)
        elif options.dialect.truncates_prompts:
            least = least_input_tokens(conversation, options)
            self._expected = msgspec.structs.replace(self._expected, least_input_tokens=least)


def _foreign(driver: Driver, event: Any) -> str | None:
    """The other protocol that a first event is in, if any."""
    return None if driver.recognises(event) else protocol_of(event)


def _with_extra_body(request: msgspec.Struct, extra_body: Body) -> Body:
    named = zip(request.__struct_encode_fields__, msgspec.structs.astuple(request), strict=True)
    fields = {name: value for name, value in named if value is not msgspec.UNSET}
    for name in extra_body.keys() & fields.keys():
        fields[name] = msgspec.to_builtins(fields[name], builtin_types=[msgspec.Raw])
    return deep_merge(fields, extra_body)

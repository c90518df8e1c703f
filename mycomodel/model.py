"""A model: a codec and a transport, joined."""

from collections.abc import AsyncIterator, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from msgspec.structs import replace

from mycomodel.config import GenerativeModelConfig, Options
from mycomodel.config.options import snapshot_options
from mycomodel.errors import GenerateError
from mycomodel.generation import Batch, Generation
from mycomodel.messages import Message
from mycomodel.parts import GenerationFailure
from mycomodel.protocols.codec import Codec, Request
from mycomodel.protocols.probe import ProbeRequest
from mycomodel.providers.capabilities import Capabilities, capabilities_of
from mycomodel.transport.exchange import HttpClient
from mycomodel.transport.logs import logged_exchange

if TYPE_CHECKING:
    from aiohttp import ClientSession


class Model:
    """What `new` and `connect` return. It needs no closing, and tasks and threads may share it."""

    def __init__(self, config: GenerativeModelConfig, session: "ClientSession | None") -> None:
        self._codec = Codec(config)
        self._session = session
        self._client: HttpClient | None = None

    @property
    def config(self) -> GenerativeModelConfig:
        """What the model was made from."""
        return self._codec.config

    @property
    def capabilities(self) -> Capabilities:
        """What the model takes. On Ollama, images count as taken until the server is asked."""
        backend = replace(self.config.backend_config, dialect=self._codec.endpoint.dialect)
        return capabilities_of(replace(self.config, backend_config=backend))

    def generate(self, history: Sequence[Message], **options: Unpack[Options]) -> Generation:
        """One attempt, with the history as it is now. It is sent when the result is first read."""
        return self._attempt(Codec.request, history, options)

    def _attempt(
        self, encode: Callable[..., Request], history: Sequence[Message], options: Options
    ) -> Generation:
        codec = self._codec
        if codec.endpoint.probe:
            options = snapshot_options(options)  # They may have to be read twice.
        try:
            request = encode(codec, history, **options)
        except GenerateError as error:
            return Generation.from_batches(_only([codec.failure(error)]))
        if self._client is None:
            # Loaded late: aiohttp takes several times longer to import than this library.
            from mycomodel.transport.client import AiohttpClient

            self._client = AiohttpClient(request.url, self.config.backend_config, self._session)
        if request.needs_probe:
            again = partial(self._attempt, encode, tuple(history), options)
            return Generation.from_batches(self._after_probe(self._client, request, again))
        return Generation.from_batches(logged_exchange(self._client, request))

    async def _after_probe(
        self, client: HttpClient, guess: Request, attempt: Callable[[], Generation]
    ) -> AsyncIterator[Batch]:
        """Ask the server about the model, unless another call has, and then encode anew."""
        if self._codec.endpoint.probe:
            probe = ProbeRequest(guess)
            async with Generation.from_batches(logged_exchange(client, probe)) as answer:
                events = [event async for event in answer]
            if isinstance(events[-1], GenerationFailure):
                yield events[-1:]
                return
            self._codec = probe.informed_codec()
        del guess  # Its body may be large, and the stream long.
        async with attempt() as generation:
            async for batch in generation.batches():
                yield batch

    def __reduce__(self) -> tuple[Any, ...]:
        return new, (self.config,)  # A session cannot leave its process.

    def __repr__(self) -> str:
        spec = self.config.model
        return f"<Model {spec.key!r}: {spec.api_id} over {spec.protocol}>"


def new(config: GenerativeModelConfig, *, session: "ClientSession | None" = None) -> Model:
    """Make a model. It is cheap, and reads no credential, and no file but the library's own.

    Models share one pool of connections for each event loop, unless given a `session`, which
    stays yours to close.

    Raises:
        ModelCreationError: The configuration cannot work.
    """
    return Model(config, session)


async def count_tokens(
    config: GenerativeModelConfig, history: Sequence[Message], **options: Unpack[Options]
) -> int:
    """Ask the provider for the input tokens of a call, with its system prompt and tools.

    Raises:
        GenerateError: The request failed, or the protocol (Chat, Ollama) cannot count.
    """
    model = new(config)
    try:
        output = await model._attempt(Codec.count_request, history, options).output()
    except GenerateError as error:
        if error.status in (404, 405):
            error.args = (f"{error}; many compatible servers cannot count tokens",)
        raise
    assert output.usage
    return output.usage.input_tokens


async def _only(batch: Batch) -> AsyncIterator[Batch]:
    yield batch

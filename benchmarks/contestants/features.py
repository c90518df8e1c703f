"""mycomodel's features, each through the async interface, `blocking` or the pure codec."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import NamedTuple

import mycomodel as myco
from mycomodel.protocols.decoding.response import Decoder

from .. import schemas, streams, traffic
from ..jobs import Job
from . import with_mycomodel
from .with_mycomodel import reply

_CONCURRENCY = 10
_TLS_RECORD_BYTES = 2**14

_serials = count()
_threads = ThreadPoolExecutor(4 * _CONCURRENCY)


class _Request(NamedTuple):
    history: list[myco.Message]
    options: myco.Options


class Client(with_mycomodel.Client):
    """The feature that `job.feature` names, through the interface that `job.via` names."""

    def __init__(self, job: Job, url: str) -> None:
        super().__init__(job, url)
        if job.feature == "with_retry":
            self.model = myco.with_retry(self.model)
        elif job.feature == "with_limit":
            self.model = myco.with_limit(self.model, _CONCURRENCY, per_minute=10**9)
        self._blocking = myco.blocking(self.model)
        self._codec = myco.Codec(self.config)
        self._reads = self._recorded_reads() if job.via == "codec" else []

    def prepare(self, prompt: traffic.Prompt) -> _Request:
        options = myco.Options()
        if self.job.shape == "logprobs":
            options["logprobs"] = traffic.ALTERNATIVES
        elif self.job.shape == "tools":
            listed = schemas.mcp_tools(self.job.size, next(_serials))
            options["tools"] = [myco.ToolSpec.from_mcp(tool) for tool in listed]
        elif self.job.shape == "schema":
            options["output_schema"] = schemas.output_schema(self.job.size, next(_serials))
        return _Request(self.messages(prompt), options)

    async def call(self, request: _Request) -> traffic.Reply:
        if self.job.shape != "crowd":
            return await self._call(request)
        first, *others = await asyncio.gather(*(self._call(request) for _ in range(self.job.size)))
        assert all(other == first for other in others)
        return first

    async def _call(self, request: _Request) -> traffic.Reply:
        if self.job.via == "blocking":
            return await asyncio.wrap_future(_threads.submit(self._call_blocking, request))
        if self.job.via == "codec":
            encoded = self._codec.request(request.history, **request.options)
            auth = self.config.backend_config.auth
            encoded.headers(await auth.signer() if auth else None)
            headers = {"content-type": streams.content_type(self.job.protocol)}
            return self._gather(self._decode(encoded.decoder(200, headers)))
        generation = self.model.generate(request.history, **request.options)
        if self.job.feature == "text_deltas":
            return "".join([text async for text in generation.text_deltas()]), []
        if self.job.feature in ("output", "with_retry"):
            return self._checked(await generation.output())
        response, watch = myco.MessageAccumulator(), self._watcher()
        async for event in generation:
            response.push(event.into_result())
            if watch:
                watch(event)
        return self._checked(response.finish())

    def _call_blocking(self, request: _Request) -> traffic.Reply:
        generation = self._blocking.generate(request.history, **request.options)
        if self.job.feature in ("output", "with_retry"):
            return self._checked(generation.output())
        return self._gather(generation)

    def _gather(self, events: Iterable[myco.GenerationEvent]) -> traffic.Reply:
        response, watch = myco.MessageAccumulator(), self._watcher()
        for event in events:
            response.push(event.into_result())
            if watch:
                watch(event)
        return self._checked(response.finish())

    def _watcher(self) -> Callable[[myco.GenerationEvent], object] | None:
        """What a program does at each event, besides accumulating."""
        if self.job.feature == "to_builtins":
            return lambda event: event.to_builtins()
        if self.job.feature != "preview":
            return None
        preview = myco.JsonPreview()
        inputs = traffic.expected(self.job.shape, self.job.size)[1]

        def show(event: myco.GenerationEvent) -> None:
            preview.push(event)
            calls = preview.calls()
            if isinstance(event, myco.TurnEnd):
                assert [call.partial_input for call in calls] == inputs

        return show

    def _checked(self, output: myco.GenerateOutput) -> traffic.Reply:
        if self.job.shape == "logprobs":
            assert len(output.logprobs or ()) == self.job.size
        return reply(output)

    def _recorded_reads(self) -> list[bytes]:
        job = self.job
        body = b"".join(streams.events(job.protocol, traffic.blocks(job.shape, job.size)))
        return [body[n : n + _TLS_RECORD_BYTES] for n in range(0, len(body), _TLS_RECORD_BYTES)]

    def _decode(self, decoder: Decoder) -> Iterator[myco.GenerationEvent]:
        for read in self._reads:
            yield from decoder.feed(read)
        yield from decoder.end()

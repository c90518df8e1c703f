"""mycomodel's other ways of reading a reply, each doing the same work as the full loop."""

import asyncio

import aiohttp

import mycomodel as myco

from .. import traffic
from ..jobs import Job
from . import Call
from .with_mycomodel import config, full_loop, messages, reply


def client(job: Job, url: str) -> Call:
    """The interface that `job.via` names."""
    settings = config(job, url)
    history = messages(traffic.prompt(job.shape, job.size))
    if job.via == "codec":
        return _codec(myco.Codec(settings), history)
    model = myco.new(settings)
    blocking_model = myco.blocking(model)

    def blocking_loop() -> traffic.Reply:
        response = myco.MessageAccumulator()
        for event in blocking_model.generate(history):
            response.push(event.into_result())
        return reply(response.finish())

    async def blocking() -> traffic.Reply:
        return await asyncio.to_thread(blocking_loop)

    async def text_deltas() -> traffic.Reply:
        return "".join([text async for text in model.generate(history).text_deltas()]), []

    async def output() -> traffic.Reply:
        return reply(await model.generate(history).output())

    calls: dict[str, Call] = {
        "blocking": blocking,
        "text_deltas": text_deltas,
        "output": output,
        "with_retry": full_loop(myco.with_retry(model), history),
    }
    return calls[job.via]


def _codec(codec: myco.Codec, history: list[myco.Message]) -> Call:
    session = aiohttp.ClientSession()

    async def call() -> traffic.Reply:
        request = codec.request(history)
        response = myco.MessageAccumulator()
        async with session.post(request.url, headers=request.headers(), data=request.body) as http:
            decoder = request.decoder(http.status, http.headers)
            while not decoder.done:
                chunk = await http.content.readany()
                for event in decoder.feed(chunk) if chunk else decoder.end():
                    response.push(event.into_result())
        return reply(response.finish())

    return call

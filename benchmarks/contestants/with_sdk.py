"""The official clients, on aiohttp where they offer it, given requests in their own form."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .. import contestants, traffic
from ..jobs import ANTHROPIC, COMPLETIONS, CONVERSE, GEMINI, OLLAMA, RESPONSES, Job
from . import readers, wire

MOST_STREAMS = 1_000


def official_client(protocol: str, url: str) -> Any:
    """The protocol's own client. Only that one is imported, since start-up is measured too."""
    if protocol == ANTHROPIC:
        import anthropic

        http = anthropic.DefaultAioHttpClient()
        return anthropic.AsyncAnthropic(api_key="key", base_url=url, http_client=http)
    if protocol == OLLAMA:
        import httpx
        import ollama

        limits = httpx.Limits(max_connections=MOST_STREAMS, max_keepalive_connections=20)
        return ollama.AsyncClient(url, limits=limits)
    if protocol == GEMINI:
        from google import genai

        return genai.Client(api_key="key", vertexai=False, http_options={"base_url": url})
    if protocol == CONVERSE:
        import boto3  # type: ignore[import-untyped]
        from botocore.config import Config  # type: ignore[import-untyped]

        session = boto3.Session(**traffic.AWS_CREDENTIALS, region_name=traffic.AWS_REGION)
        config = Config(max_pool_connections=MOST_STREAMS, read_timeout=600)
        return session.client("bedrock-runtime", endpoint_url=url, config=config)
    import openai

    transport = openai.DefaultAioHttpClient()
    return openai.AsyncOpenAI(api_key="key", base_url=f"{url}/v1", http_client=transport)


class Client(contestants.Client):
    """boto3 gets a thread for each stream where many are open, and otherwise is called directly."""

    def __init__(self, job: Job, url: str) -> None:
        self._protocol = job.protocol
        self._model = traffic.MODELS[job.protocol]
        self._sdk = official_client(job.protocol, url)
        self._settings: Any = wire.settings(job.protocol, traffic.tools(job.shape))
        if job.protocol == GEMINI:
            from google.genai import types

            self._settings = types.GenerateContentConfig(**self._settings)
        self._threads = ThreadPoolExecutor(job.size) if job.shape in ("paced", "open") else None

    def messages(self, prompt: traffic.Prompt) -> list[Any]:
        return self._typed(wire.messages(self._protocol, prompt))

    async def call(self, history: list[Any]) -> traffic.Reply:
        return (await self._read(history)).finish()

    async def turn(self, history: list[Any], step: traffic.Step) -> traffic.Reply:
        turn = await self._read(history)
        reply = turn.finish()
        added = wire.assistant(self._protocol, turn) + wire.after(self._protocol, turn, step)
        history += self._typed(added)
        return reply

    def _typed(self, messages: list[wire.Json]) -> list[Any]:
        """google-genai would otherwise convert each dict at each call."""
        if self._protocol != GEMINI:
            return messages
        from google.genai import types

        return [types.Content(**message) for message in messages]

    async def _read(self, history: list[Any]) -> wire.Turn:
        sdk, model, settings = self._sdk, self._model, self._settings
        if self._protocol == ANTHROPIC:
            stream = await sdk.messages.create(model=model, messages=history, **settings)
            return await readers.read_anthropic(stream)
        if self._protocol == RESPONSES:
            stream = await sdk.responses.create(model=model, input=history, **settings)
            return await readers.read_responses(stream)
        if self._protocol == COMPLETIONS:
            stream = await sdk.chat.completions.create(model=model, messages=history, **settings)
            return await readers.read_completions(stream)
        if self._protocol == OLLAMA:
            return await readers.read_ollama(await sdk.chat(model, history, **settings))
        if self._protocol == GEMINI:
            generate = sdk.aio.models.generate_content_stream
            stream = await generate(model=model, contents=history, config=settings)
            return await readers.read_gemini(stream)

        def converse() -> wire.Turn:
            response = sdk.converse_stream(modelId=model, messages=history, **settings)
            return readers.read_converse(response)

        if self._threads:
            return await asyncio.wrap_future(self._threads.submit(converse))
        return converse()

"""The official SDKs on their aiohttp transport, read as raw events with no accumulator."""

import json
from typing import Any

from .. import traffic
from ..jobs import ANTHROPIC, RESPONSES, Job
from . import Call, wire


def official_client(protocol: str, url: str) -> Any:
    """The protocol's SDK client. Only that SDK is imported, since start-up is measured too."""
    if protocol == ANTHROPIC:
        import anthropic

        http = anthropic.DefaultAioHttpClient()
        return anthropic.AsyncAnthropic(api_key="key", base_url=url, http_client=http)
    import openai

    transport = openai.DefaultAioHttpClient()
    return openai.AsyncOpenAI(api_key="key", base_url=f"{url}/v1", http_client=transport)


async def read_responses(stream: Any) -> traffic.Reply:
    """Read a stream of Responses events."""
    text, arguments = [], []
    async for event in stream:
        if event.type == "response.output_text.delta":
            text.append(event.delta)
        elif event.type == "response.function_call_arguments.delta":
            arguments.append(event.delta)
    return _reply(text, arguments)


async def read_completions(stream: Any) -> traffic.Reply:
    """Read a stream of Chat Completions chunks."""
    text, arguments = [], []
    async for chunk in stream:
        for choice in chunk.choices:
            if choice.delta.content:
                text.append(choice.delta.content)
            elif choice.delta.tool_calls:
                arguments.append(choice.delta.tool_calls[0].function.arguments)
    return _reply(text, arguments)


async def _read_anthropic(stream: Any) -> traffic.Reply:
    text, arguments = [], []
    async for event in stream:
        if event.type == "content_block_delta":
            if event.delta.type == "text_delta":
                text.append(event.delta.text)
            else:
                arguments.append(event.delta.partial_json)
    return _reply(text, arguments)


def _reply(text: list[str], arguments: list[str]) -> traffic.Reply:
    return "".join(text), [json.loads("".join(arguments))] if arguments else []


def client(job: Job, url: str) -> Call:
    """The body is handed over already in the protocol's own form."""
    sdk = official_client(job.protocol, url)
    body = wire.body(job.protocol, traffic.prompt(job.shape, job.size))
    if job.protocol == ANTHROPIC:
        create, read = sdk.messages.create, _read_anthropic
    elif job.protocol == RESPONSES:
        create, read = sdk.responses.create, read_responses
    else:
        create, read = sdk.chat.completions.create, read_completions

    async def call() -> traffic.Reply:
        return await read(await create(**body))

    return call

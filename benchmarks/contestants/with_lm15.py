"""lm15, read as raw events, which costs less than its accumulating stream."""

import json
from functools import cache

import lm15
from lm15.transports import StdlibAsyncTransport

from .. import traffic
from ..jobs import ANTHROPIC, COMPLETIONS, RESPONSES, Job
from . import Call

_MODELS = {
    ANTHROPIC: lm15.AsyncAnthropicLM,
    RESPONSES: lm15.AsyncOpenAILM,
    COMPLETIONS: lm15.AsyncOpenAIChatLM,
}


@cache
def _transport() -> StdlibAsyncTransport:
    return StdlibAsyncTransport(max_connections=1000, trust_env=False)


def _request(prompt: traffic.Prompt) -> lm15.Request:
    messages = []
    for r in prompt.rounds:
        call = lm15.ToolCallPart(r.call_id, r.tool, r.arguments)
        messages += (
            lm15.Message.user(r.question),
            lm15.Message.assistant([lm15.TextPart(r.remark), call]),
            lm15.Message.tool(r.call_id, r.result),
            lm15.Message.assistant(r.answer),
        )
    return lm15.Request(
        model=traffic.MODEL,
        messages=(*messages, lm15.Message.user(prompt.question)),
        system=prompt.system,
        tools=tuple(lm15.FunctionTool(*tool) for tool in prompt.tools),
        config=lm15.Config(max_tokens=traffic.MAX_TOKENS),
    )


def client(job: Job, url: str) -> Call:
    """Even the `Request`, which validates its messages, is made only once."""
    model = _MODELS[job.protocol](api_key="key", base_url=f"{url}/v1", transport=_transport())
    request = _request(traffic.prompt(job.shape, job.size))

    async def call() -> traffic.Reply:
        text = []
        calls: dict[int, list[str]] = {}
        async for event in model.stream(request):
            if event.type == "delta":
                delta = event.delta
                if delta.type == "text":
                    text.append(delta.text)
                elif delta.type == "tool_call":
                    if delta.part_index in calls:
                        calls[delta.part_index].append(delta.input)
                    elif delta.name:  # the input of a tool that the provider runs has none
                        calls[delta.part_index] = [delta.input]
        return "".join(text), [json.loads("".join(pieces) or "{}") for pieces in calls.values()]

    return call

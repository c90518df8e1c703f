"""lm15, read as raw events, which costs less than its accumulating stream."""

import json
from base64 import b64encode
from typing import Any

import lm15
from lm15.transports import StdlibAsyncTransport

from .. import contestants, traffic
from ..jobs import ANTHROPIC, COMPLETIONS, GEMINI, RESPONSES, Job

_MODELS = {
    ANTHROPIC: lm15.AsyncAnthropicLM,
    RESPONSES: lm15.AsyncOpenAILM,
    COMPLETIONS: lm15.AsyncOpenAIChatLM,
    GEMINI: lm15.AsyncGeminiLM,
}
_transport = StdlibAsyncTransport(max_connections=1000, trust_env=False)


class Client(contestants.Client):
    """Even the `Request`, which validates its messages, is made before the clock starts."""

    def __init__(self, job: Job, url: str) -> None:
        self._lm = _MODELS[job.protocol](api_key="key", base_url=f"{url}/v1", transport=_transport)
        self._settings = {
            "model": traffic.MODELS[job.protocol],
            "system": traffic.SYSTEM,
            "tools": tuple(lm15.FunctionTool(*tool) for tool in traffic.tools(job.shape)),
            "config": lm15.Config(max_tokens=traffic.MAX_TOKENS),
        }

    def messages(self, prompt: traffic.Prompt) -> list[Any]:
        messages = []
        for r in prompt.rounds:
            call = lm15.ToolCallPart(r.call_id, r.tool, r.arguments)
            messages += (
                lm15.Message.user(r.question),
                lm15.Message.assistant([lm15.TextPart(r.remark), call]),
                lm15.Message.tool(r.call_id, r.result),
                lm15.Message.assistant(r.answer),
            )
        return [*messages, lm15.Message.user(prompt.question)]

    def prepare(self, prompt: traffic.Prompt) -> lm15.Request:
        return lm15.Request(messages=tuple(self.messages(prompt)), **self._settings)

    async def call(self, request: lm15.Request) -> traffic.Reply:
        text = []
        calls: dict[int, list[str]] = {}
        async for event in self._lm.stream(request):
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

    async def turn(self, history: list[Any], step: traffic.Step) -> traffic.Reply:
        request = lm15.Request(messages=tuple(history), **self._settings)
        response = await lm15.AsyncResponseStream(self._lm.stream(request), request).response()
        message, calls = response.message, response.tool_calls
        history += (message, lm15.Message.tool(calls[0].id, step.result))
        if step.screenshot:
            image = lm15.ImagePart(data=b64encode(step.screenshot).decode())
            history.append(lm15.Message.user([image]))
        text = "".join(part.text for part in message.parts if part.type == "text")
        return text, [call.input for call in calls]

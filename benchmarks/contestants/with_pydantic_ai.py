"""pydantic-ai's direct API, with no agent, over the official clients."""

from typing import Any

from pydantic_ai import messages as m
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from .. import contestants, traffic
from ..jobs import ANTHROPIC, CONVERSE, GEMINI, RESPONSES, Job
from .with_sdk import MOST_STREAMS, official_client


def _model(protocol: str, url: str) -> Any:
    sdk, name = official_client(protocol, url), traffic.MODELS[protocol]
    if protocol == ANTHROPIC:
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=sdk))
    if protocol == GEMINI:
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        return GoogleModel(name, provider=GoogleProvider(client=sdk))
    if protocol == CONVERSE:
        from anyio.to_thread import current_default_thread_limiter
        from pydantic_ai.models.bedrock import BedrockConverseModel
        from pydantic_ai.providers.bedrock import BedrockProvider

        current_default_thread_limiter().total_tokens = MOST_STREAMS  # Each stream holds a thread.
        return BedrockConverseModel(name, provider=BedrockProvider(bedrock_client=sdk))
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(openai_client=sdk)
    if protocol == RESPONSES:
        # For a model that it does not know, it would leave the encrypted reasoning out.
        profile = {"openai_supports_encrypted_reasoning_content": True}
        return OpenAIResponsesModel(name, provider=provider, profile=profile)
    return OpenAIChatModel(name, provider=provider)


class Client(contestants.Client):
    """It always accumulates, so the reply is taken from its own result."""

    def __init__(self, job: Job, url: str) -> None:
        self._model = _model(job.protocol, url)
        tools = [
            ToolDefinition(name=name, description=description, parameters_json_schema=schema)
            for name, description, schema in traffic.tools(job.shape)
        ]
        self._parameters = ModelRequestParameters(function_tools=tools)

    def messages(self, prompt: traffic.Prompt) -> list[Any]:
        messages = []
        for r in prompt.rounds:
            call = m.ToolCallPart(r.tool, r.arguments, r.call_id)
            messages += (
                m.ModelRequest([m.UserPromptPart(r.question)]),
                m.ModelResponse([m.TextPart(r.remark), call]),
                m.ModelRequest([m.ToolReturnPart(r.tool, r.result, r.call_id)]),
                m.ModelResponse([m.TextPart(r.answer)]),
            )
        last = m.ModelRequest([m.UserPromptPart(prompt.question)], instructions=traffic.SYSTEM)
        return [*messages, last]

    async def call(self, history: list[Any]) -> traffic.Reply:
        return _reply(await self._respond(history))

    async def turn(self, history: list[Any], step: traffic.Step) -> traffic.Reply:
        response = await self._respond(history)
        call = response.tool_calls[0]
        parts = [m.ToolReturnPart(call.tool_name, step.result, call.tool_call_id)]
        if step.screenshot:
            image = m.BinaryContent(step.screenshot, media_type="image/png")
            parts.append(m.UserPromptPart([image]))
        history += (response, m.ModelRequest(parts, instructions=traffic.SYSTEM))
        return _reply(response)

    async def _respond(self, history: list[Any]) -> m.ModelResponse:
        async with model_request_stream(
            self._model, history, model_request_parameters=self._parameters
        ) as stream:
            async for _ in stream:
                pass
        return stream.get()


def _reply(response: m.ModelResponse) -> traffic.Reply:
    return response.text or "", [part.args_as_dict() for part in response.tool_calls]

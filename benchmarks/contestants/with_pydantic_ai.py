"""pydantic-ai's direct API, with no agent, over the official SDKs on aiohttp."""

from typing import Any

from pydantic_ai import messages as m
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from .. import traffic
from ..jobs import ANTHROPIC, RESPONSES, Job
from . import Call
from .with_sdk import official_client


def _model(protocol: str, url: str) -> Any:
    sdk = official_client(protocol, url)
    if protocol == ANTHROPIC:
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(traffic.MODEL, provider=AnthropicProvider(anthropic_client=sdk))
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    kind = OpenAIResponsesModel if protocol == RESPONSES else OpenAIChatModel
    return kind(traffic.MODEL, provider=OpenAIProvider(openai_client=sdk))


def _messages(prompt: traffic.Prompt) -> list[Any]:
    messages = []
    for r in prompt.rounds:
        messages += (
            m.ModelRequest([m.UserPromptPart(r.question)]),
            m.ModelResponse([m.TextPart(r.remark), m.ToolCallPart(r.tool, r.arguments, r.call_id)]),
            m.ModelRequest([m.ToolReturnPart(r.tool, r.result, r.call_id)]),
            m.ModelResponse([m.TextPart(r.answer)]),
        )
    last = m.ModelRequest([m.UserPromptPart(prompt.question)], instructions=prompt.system)
    return [*messages, last]


def client(job: Job, url: str) -> Call:
    """It always accumulates, so the reply is taken from its own result."""
    model = _model(job.protocol, url)
    prompt = traffic.prompt(job.shape, job.size)
    messages = _messages(prompt)
    tools = [
        ToolDefinition(name=name, description=description, parameters_json_schema=schema)
        for name, description, schema in prompt.tools
    ]
    parameters = ModelRequestParameters(function_tools=tools)

    async def call() -> traffic.Reply:
        async with model_request_stream(
            model, messages, model_request_parameters=parameters
        ) as stream:
            async for _ in stream:
                pass
        response = stream.get()
        return response.text or "", [part.args_as_dict() for part in response.tool_calls]

    return call

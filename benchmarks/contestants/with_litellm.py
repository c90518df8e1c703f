"""litellm on its default aiohttp transport, with its downloads and its logging switched off."""

import logging
import os
import warnings
from typing import Any

import litellm

from .. import contestants, traffic
from ..jobs import ANTHROPIC, COMPLETIONS, CONVERSE, GEMINI, OLLAMA, RESPONSES, Job
from . import readers, wire

litellm.telemetry = False
litellm.disable_hf_tokenizer_download = True
litellm.disable_streaming_logging = True
litellm.disable_token_counter = True
litellm.disable_aiohttp_trust_env = True
litellm.suppress_debug_info = True
logging.getLogger("LiteLLM").setLevel(logging.ERROR)
warnings.filterwarnings("ignore", "Pydantic serializer warnings")

_PROVIDERS = {ANTHROPIC: "anthropic", OLLAMA: "ollama_chat", GEMINI: "gemini", CONVERSE: "bedrock"}


class Client(contestants.Client):
    """Responses goes through `aresponses`, which skips the translation to chat chunks."""

    def __init__(self, job: Job, url: str) -> None:
        self._form = RESPONSES if job.protocol == RESPONSES else COMPLETIONS
        provider = _PROVIDERS.get(job.protocol, "openai")
        model = f"{provider}/{traffic.MODELS[job.protocol]}"
        if job.protocol == OLLAMA:
            os.environ["OLLAMA_API_BASE"] = url  # It asks about a model there, whatever `api_base`.
        if job.protocol not in (GEMINI, CONVERSE):
            # A model that it does not know is looked up again and again, and may not be streamed.
            facts = {"litellm_provider": provider, "mode": "chat"}
            facts |= {"supports_native_streaming": True, "supports_function_calling": True}
            facts |= {"input_cost_per_token": 0, "output_cost_per_token": 0}
            litellm.register_model({model: facts})
        self._settings = wire.settings(self._form, traffic.tools(job.shape))
        self._settings |= {"model": model, "api_base": f"{url}/v1" if provider == "openai" else url}
        if job.protocol == CONVERSE:
            self._settings |= {**traffic.AWS_CREDENTIALS, "aws_region_name": traffic.AWS_REGION}
        else:
            self._settings["api_key"] = "key"

    def messages(self, prompt: traffic.Prompt) -> list[Any]:
        return wire.messages(self._form, prompt)

    async def call(self, history: list[Any]) -> traffic.Reply:
        return (await self._read(history)).finish()

    async def turn(self, history: list[Any], step: traffic.Step) -> traffic.Reply:
        if self._form == RESPONSES:
            turn = await self._read(history)
            reply = turn.finish()
            history += wire.assistant(RESPONSES, turn)
        else:
            # Its own builder knows where each provider's signature goes.
            stream = await litellm.acompletion(messages=history, **self._settings)
            message = litellm.stream_chunk_builder([c async for c in stream]).choices[0].message
            call = message.tool_calls[0]
            turn = wire.Turn([message.content], call_id=call.id)
            turn.arguments.append(call.function.arguments)
            reply = turn.finish()
            history.append(message.model_dump(exclude_none=True))
        history += wire.after(self._form, turn, step)
        return reply

    async def _read(self, history: list[Any]) -> wire.Turn:
        if self._form == RESPONSES:
            stream = await litellm.aresponses(input=history, **self._settings)
            return await readers.read_responses(stream)
        stream = await litellm.acompletion(messages=history, **self._settings)
        return await readers.read_completions(stream)

"""litellm on its default aiohttp transport, with its downloads and its logging switched off."""

import logging
import warnings

import litellm

from .. import traffic
from ..jobs import ANTHROPIC, COMPLETIONS, RESPONSES, Job
from . import Call, wire
from .with_sdk import read_completions, read_responses

litellm.telemetry = False
litellm.disable_hf_tokenizer_download = True
litellm.disable_streaming_logging = True
litellm.disable_token_counter = True
litellm.disable_aiohttp_trust_env = True
litellm.suppress_debug_info = True
logging.getLogger("LiteLLM").setLevel(logging.ERROR)
warnings.filterwarnings("ignore", "Pydantic serializer warnings")


def client(job: Job, url: str) -> Call:
    """Responses goes through `aresponses`, which skips the translation to chat chunks."""
    if job.protocol == RESPONSES:
        form, create, read = RESPONSES, litellm.aresponses, read_responses
    else:
        form, create, read = COMPLETIONS, litellm.acompletion, read_completions
    provider, base = ("anthropic", url) if job.protocol == ANTHROPIC else ("openai", f"{url}/v1")
    model = f"{provider}/{traffic.MODEL}"
    # A model that it does not know is looked up again and again, and may not be streamed.
    facts = {"litellm_provider": provider, "mode": "chat", "supports_native_streaming": True}
    litellm.register_model(
        {model: {**facts, "input_cost_per_token": 0, "output_cost_per_token": 0}}
    )
    body = wire.body(form, traffic.prompt(job.shape, job.size))
    body |= {"model": model, "api_base": base, "api_key": "key"}

    async def call() -> traffic.Reply:
        return await read(await create(**body))

    return call

"""OpenAI Chat Completions, and the servers that are compatible with it."""

from msgspec.structs import replace

from mycomodel.config import Effort, OpenAIBackendConfig
from mycomodel.protocols.completions.request import build_request
from mycomodel.protocols.completions.stream import CompletionsReader
from mycomodel.protocols.completions.turns import SPELLING
from mycomodel.protocols.driver import Driver, Route
from mycomodel.protocols.encoding.options import RequestRules, ResolvedOptions
from mycomodel.protocols.framing.sse import SSE
from mycomodel.protocols.paths import model_segment

_PATH = "/chat/completions"


def _azure_path(base: str, options: ResolvedOptions) -> str:
    """Outside `/openai/v1`, the URL names the deployment."""
    if base.endswith("/openai") and "/deployments/" not in base:
        base += f"/deployments/{model_segment(options.spec.api_id)}"
    return base.removesuffix(_PATH) + _PATH


_DIRECT = Driver(
    backend=OpenAIBackendConfig,
    rules=RequestRules(
        options=frozenset(
            {"system_prompt", "tools", "tool_choice", "effort", "output_schema"}
            | {"max_output_tokens", "temperature", "top_p", "stop_sequences"}
            | {"parallel_tool_calls", "logprobs", "seed", "cache"}
        ),
        reserved_fields=frozenset({"model", "messages", "tools"}),
        limit_fields=(("max_tokens",), ("max_completion_tokens",)),
        efforts=tuple(effort for effort in Effort if effort is not Effort.MAX),
    ),
    route=Route(lambda base, _: base + _PATH),
    spelling=SPELLING,
    build_request=build_request,
    framing=SSE,
    reader=CompletionsReader,
    recognises=lambda event: isinstance(event, dict) and isinstance(event.get("choices"), list),
    tracing_name="openai",
)
DRIVER = replace(_DIRECT, variants={"azure": replace(_DIRECT, route=Route(_azure_path))})

"""OpenAI Chat Completions, and the servers that are compatible with it."""

from mycomodel.config import Effort, OpenAIBackendConfig
from mycomodel.protocols.completions.request import build_request
from mycomodel.protocols.completions.stream import CompletionsReader
from mycomodel.protocols.completions.turns import SPELLING
from mycomodel.protocols.driver import Driver, Route
from mycomodel.protocols.encoding.options import RequestRules
from mycomodel.protocols.framing.sse import SSE

DRIVER = Driver(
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
    route=Route(lambda base, _: base + "/chat/completions"),
    spelling=SPELLING,
    build_request=build_request,
    framing=SSE,
    reader=CompletionsReader,
    recognises=lambda event: isinstance(event, dict) and isinstance(event.get("choices"), list),
    tracing_name="openai",
)

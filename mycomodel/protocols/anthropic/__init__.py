"""Anthropic Messages."""

from typing import Any

from mycomodel.config import AnthropicBackendConfig, Effort, ThinkingMode
from mycomodel.protocols.anthropic.request import build_request, headers
from mycomodel.protocols.anthropic.stream import AnthropicReader
from mycomodel.protocols.anthropic.turns import SPELLING
from mycomodel.protocols.decoding.values import convert_or_fail
from mycomodel.protocols.driver import Counting, Driver, Route
from mycomodel.protocols.encoding.options import RequestRules
from mycomodel.protocols.encoding.tools import ToolRules
from mycomodel.protocols.framing.sse import SSE
from mycomodel_wire import anthropic as wire

_COUNTED = ("model", "system", "tools", "tool_choice", "messages", "thinking", "output_config")


def _path(base: str, _: object) -> str:
    return base.removesuffix("/v1") + "/v1/messages"


def _recognises(event: Any) -> bool:
    return isinstance(event, dict) and event.get("type") in ("message_start", "message")


DRIVER = Driver(
    backend=AnthropicBackendConfig,
    rules=RequestRules(
        options=frozenset(
            {"system_prompt", "tools", "tool_choice", "effort", "output_schema"}
            | {"max_output_tokens", "temperature", "top_p", "stop_sequences"}
            | {"parallel_tool_calls", "cache"}
        ),
        reserved_fields=frozenset({"model", "messages", "system", "tools"}),
        limit_fields=(("max_tokens",),),
        requires_limit=True,
        thinking_modes=(ThinkingMode.NONE, ThinkingMode.ADAPTIVE, ThinkingMode.BUDGET),
        efforts=(Effort.LOW, Effort.MEDIUM, Effort.HIGH, Effort.XHIGH, Effort.MAX),
        has_other_efforts=False,
        tools=ToolRules(longest_name=128, has_root_unions=False),
    ),
    route=Route(_path),
    key_header="x-api-key",
    headers=headers,
    spelling=SPELLING,
    build_request=build_request,
    framing=SSE,
    reader=AnthropicReader,
    recognises=_recognises,
    counting=Counting(
        Route(
            lambda base, options: _path(base, options) + "/count_tokens",
            lambda body, _: {name: body[name] for name in _COUNTED if name in body},
        ),
        lambda answer: convert_or_fail(answer, wire.Count).input_tokens,
    ),
    tracing_name="anthropic",
)

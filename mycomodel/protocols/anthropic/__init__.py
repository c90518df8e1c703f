"""Anthropic Messages."""

from typing import Any

from msgspec.structs import replace

from mycomodel.config import AnthropicBackendConfig, Effort, ThinkingMode
from mycomodel.protocols.anthropic import routes
from mycomodel.protocols.anthropic.request import api_version, build_request
from mycomodel.protocols.anthropic.stream import AnthropicReader
from mycomodel.protocols.anthropic.turns import SPELLING
from mycomodel.protocols.decoding.values import convert_or_fail
from mycomodel.protocols.driver import Body, Counting, Driver
from mycomodel.protocols.encoding.options import RequestRules
from mycomodel.protocols.encoding.tools import ToolRules
from mycomodel.protocols.framing.sse import SSE
from mycomodel_wire import anthropic as wire


def _recognises(event: Any) -> bool:
    return isinstance(event, dict) and event.get("type") in ("message_start", "message")


def _input_tokens(answer: Body) -> int:
    return convert_or_fail(answer, wire.Count).input_tokens


_DIRECT = Driver(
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
    route=routes.GENERATE,
    key_header="x-api-key",
    headers=lambda options: {"anthropic-version": api_version(options)},
    spelling=SPELLING,
    build_request=build_request,
    framing=SSE,
    reader=AnthropicReader,
    recognises=_recognises,
    counting=Counting(routes.COUNT, _input_tokens),
    tracing_name="anthropic",
)
DRIVER = replace(
    _DIRECT,
    variants={
        "bedrock": replace(_DIRECT, key_header=None),
        "vertex": replace(
            _DIRECT,
            route=routes.VERTEX_GENERATE,
            key_header=None,
            headers=lambda _: {},  # The version is in the body.
            counting=Counting(routes.VERTEX_COUNT, _input_tokens),
        ),
    },
)

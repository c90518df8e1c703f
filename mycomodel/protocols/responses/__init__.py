"""OpenAI Responses."""

from typing import Any

from mycomodel.config import OpenAIBackendConfig
from mycomodel.protocols.decoding.values import convert_or_fail
from mycomodel.protocols.driver import Counting, Driver, Route
from mycomodel.protocols.encoding.options import RequestRules
from mycomodel.protocols.encoding.tools import ToolRules
from mycomodel.protocols.framing.sse import SSE
from mycomodel.protocols.responses.request import build_request
from mycomodel.protocols.responses.stream import ResponsesReader
from mycomodel.protocols.responses.turns import SPELLING
from mycomodel_wire import responses as wire

_COUNTED = ("model", "instructions", "tools", "tool_choice", "input", "reasoning", "text")


def _recognises(event: Any) -> bool:
    match event:
        case {"type": "response.created"} | {"object": "response"}:
            return True
    return False


DRIVER = Driver(
    backend=OpenAIBackendConfig,
    rules=RequestRules(
        options=frozenset(
            {"system_prompt", "tools", "tool_choice", "effort", "output_schema"}
            | {"max_output_tokens", "temperature", "top_p"}
            | {"parallel_tool_calls", "logprobs"}
        ),
        reserved_fields=frozenset({"model", "input", "instructions", "tools"}),
        limit_fields=(("max_output_tokens",),),
        tools=ToolRules(longest_name=128),
    ),
    route=Route(lambda base, _: base + "/responses"),
    spelling=SPELLING,
    build_request=build_request,
    framing=SSE,
    reader=ResponsesReader,
    recognises=_recognises,
    counting=Counting(
        Route(
            lambda base, _: base + "/responses/input_tokens",
            lambda body, _: {name: body[name] for name in _COUNTED if name in body},
        ),
        lambda answer: convert_or_fail(answer, wire.Count).input_tokens,
    ),
    tracing_name="openai",
)

"""OpenAI Responses."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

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


def _path(base: str, _: object) -> str:
    return base + "/responses"


def _azure_path(base: str, options: object) -> str:
    """Unlike Chat Completions, Responses never has the deployment in its URL."""
    base, deployed, _ = base.partition("/openai/deployments/")
    return _path(base + "/openai" if deployed else base.removesuffix("/responses"), options)


def _counting(path: Callable[[str, object], str]) -> Counting:
    return Counting(
        Route(
            lambda base, options: path(base, options) + "/input_tokens",
            lambda body, _: {name: body[name] for name in _COUNTED if name in body},
        ),
        lambda answer: convert_or_fail(answer, wire.Count).input_tokens,
    )


_DIRECT = Driver(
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
    route=Route(_path),
    spelling=SPELLING,
    build_request=build_request,
    framing=SSE,
    reader=ResponsesReader,
    recognises=_recognises,
    counting=_counting(_path),
    tracing_name="openai",
)
DRIVER = replace(
    _DIRECT,
    variants={"azure": replace(_DIRECT, route=Route(_azure_path), counting=_counting(_azure_path))},
)

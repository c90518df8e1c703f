"""Gemini's generateContent, on the Developer API and on Vertex."""

from typing import Any

from msgspec.structs import replace

from mycomodel.config import Effort, GeminiBackendConfig
from mycomodel.protocols.decoding.values import convert_or_fail
from mycomodel.protocols.driver import Counting, Driver, Route
from mycomodel.protocols.encoding.options import RequestRules
from mycomodel.protocols.encoding.tools import ToolRules
from mycomodel.protocols.framing.sse import SSE
from mycomodel.protocols.gemini.request import build_request
from mycomodel.protocols.gemini.routes import count_body, count_path, generate_path
from mycomodel.protocols.gemini.stream import STOP_REASONS, GeminiReader, is_reply
from mycomodel.protocols.gemini.turns import SPELLING
from mycomodel_wire import gemini as wire

_KEY_HEADER = "x-goog-api-key"


def _recognises(event: Any) -> bool:
    return isinstance(event, dict) and "choices" not in event and is_reply(event)


def _vertex_key_header(base: str) -> str | None:
    """Express mode has no project and takes an API key. A project takes an access token."""
    return None if "/projects/" in base else _KEY_HEADER


_DIRECT = Driver(
    backend=GeminiBackendConfig,
    rules=RequestRules(
        options=frozenset(
            {"system_prompt", "tools", "tool_choice", "effort", "output_schema"}
            | {"max_output_tokens", "temperature", "top_p", "stop_sequences", "seed", "logprobs"}
        ),
        reserved_fields=frozenset(
            {"model", "contents", "systemInstruction", "system_instruction", "tools"}
        ),
        limit_fields=(("generationConfig", "maxOutputTokens"),),
        efforts=(Effort.LOW, Effort.MEDIUM, Effort.HIGH),
        tools=ToolRules(longest_name=128, not_in_name=r"[^a-zA-Z0-9_.:-]", starts_with_letter=True),
    ),
    route=Route(generate_path),
    key_header=_KEY_HEADER,
    spelling=SPELLING,
    build_request=build_request,
    framing=SSE,
    reader=GeminiReader,
    stop_reasons=STOP_REASONS,
    recognises=_recognises,
    counting=Counting(
        Route(count_path, count_body),
        lambda answer: convert_or_fail(answer, wire.Count).totalTokens,
    ),
    tracing_name="gcp.gen_ai",
)
DRIVER = replace(_DIRECT, variants={"vertex": replace(_DIRECT, key_header=_vertex_key_header)})

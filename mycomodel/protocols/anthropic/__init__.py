"""Anthropic Messages."""

from mycomodel.protocols.anthropic.request import build_request, headers
from mycomodel.protocols.anthropic.stream import AnthropicCountReader, AnthropicReader
from mycomodel.protocols.anthropic.turns import AnthropicTranscript
from mycomodel.protocols.driver import Counting, Driver

_COUNTED = ("model", "system", "tools", "tool_choice", "messages", "thinking", "output_config")

DRIVER = Driver(
    AnthropicTranscript,
    build_request,
    AnthropicReader,
    Counting("/count_tokens", _COUNTED, AnthropicCountReader),
    headers,
)

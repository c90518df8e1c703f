"""OpenAI Responses."""

from mycomodel.protocols.driver import Counting, Driver
from mycomodel.protocols.responses.request import build_request
from mycomodel.protocols.responses.stream import ResponsesCountReader, ResponsesReader
from mycomodel.protocols.responses.turns import ResponsesTranscript

_COUNTED = ("model", "instructions", "tools", "tool_choice", "input", "reasoning", "text")

DRIVER = Driver(
    ResponsesTranscript,
    build_request,
    ResponsesReader,
    Counting("/input_tokens", _COUNTED, ResponsesCountReader),
)

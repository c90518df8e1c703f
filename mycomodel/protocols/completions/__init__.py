"""OpenAI Chat Completions, and the servers that are compatible with it."""

from mycomodel.protocols.completions.request import build_request
from mycomodel.protocols.completions.stream import CompletionsReader
from mycomodel.protocols.completions.turns import CompletionsTranscript
from mycomodel.protocols.driver import Driver

DRIVER = Driver(CompletionsTranscript, build_request, CompletionsReader)

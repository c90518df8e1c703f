"""Assistant turns with real replay, from the codec and the fake provider joined with no socket."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from mycomodel.accumulator import MessageAccumulator
from mycomodel.config import Protocol, ThinkingMode
from mycomodel.messages import AssistantMessage, Message
from mycomodel.protocols.codec import Codec
from mycomodel.testing.fake.engine import Engine
from mycomodel.testing.fake.servers import SERVERS
from mycomodel.testing.provider import config_at
from mycomodel.testing.script import Player, Turn

_ROOT = "http://fake.invalid"


class Endpoint(NamedTuple):
    """A model on a server."""

    protocol: Protocol
    server: str
    api_id: str


ENDPOINTS = (
    Endpoint(Protocol.ANTHROPIC_MESSAGES, "anthropic", "claude-opus-5-5"),
    Endpoint(Protocol.OPENAI_RESPONSES, "openai", "gpt-5.6"),
    Endpoint(Protocol.OPENAI_COMPLETIONS, "openrouter", "anthropic/claude-opus-5.5"),
    Endpoint(Protocol.OPENAI_COMPLETIONS, "gemini", "gemini-3-pro"),
    Endpoint(Protocol.OPENAI_COMPLETIONS, "mistral", "mistral-small-latest"),
    Endpoint(Protocol.OPENAI_COMPLETIONS, "llamacpp", "qwen3"),
    Endpoint(Protocol.OLLAMA_CHAT, "ollama", "qwen3"),
    Endpoint(Protocol.GEMINI_GENERATE_CONTENT, "gemini", "gemini-3-pro"),
    Endpoint(Protocol.BEDROCK_CONVERSE, "bedrock", "us.anthropic.claude-opus-5-5"),
)
"""One for each form that replay takes."""


def reply_to(history: Sequence[Message], endpoint: Endpoint, turn: Turn) -> AssistantMessage:
    """The message that a program would get if the endpoint answered the history with this turn."""
    with _without_logs():
        request = _codec(endpoint).request(history)
    engine = Engine(Player([turn]), SERVERS[endpoint.server], first_serial=len(history))
    answer = engine.answer(
        _ROOT, unquote(urlsplit(request.url).path), request.headers(), request.body
    )
    decoder = request.decoder(answer.status, answer.headers)
    body = b"".join(piece for piece in answer.pieces if isinstance(piece, bytes))
    reply = MessageAccumulator()
    for event in decoder.feed(body) + decoder.end():
        reply.push(event.into_result())
    return reply.finish().message


@contextmanager
def _without_logs() -> Iterator[None]:
    """Warnings about a made-up conversation would bury the caller's own."""
    log, silence = logging.getLogger("mycomodel"), logging.Filter("no such logger")
    log.addFilter(silence)
    try:
        yield
    finally:
        log.removeFilter(silence)


@cache
def _codec(endpoint: Endpoint) -> Codec:
    anthropic = endpoint.protocol is Protocol.ANTHROPIC_MESSAGES
    thinking = ThinkingMode.ADAPTIVE if anthropic else ThinkingMode.EFFORT
    url = f"{_ROOT}/{endpoint.server}"
    return Codec(config_at(url, *endpoint, thinking=thinking))

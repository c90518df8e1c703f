"""Builders of Gemini streams, and a codec joined to the fake with no socket."""

import json
from urllib.parse import unquote, urlsplit

import msgspec
from google.genai import types

import mycomodel as myco
from tests import support

GEMINI = myco.Protocol.GEMINI_GENERATE_CONTENT
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # noqa: E501
STAND_IN = "skip_thought_signature_validator"
SDK_TYPES = {
    "contents": types.Content,
    "systemInstruction": types.Content,
    "tools": types.Tool,
    "toolConfig": types.ToolConfig,
    "generationConfig": types.GenerationConfig,
}


def codec(api_id="gemini-3-flash-preview", host="gemini", **settings):
    usual = {"thinking": "effort", "dialect": host, "base_url": f"http://127.0.0.1:9/{host}"}
    return support.codec(GEMINI, api_id=api_id, **usual | settings)


def chunk(*parts, **candidate):
    parts = [{"text": part} if isinstance(part, str) else part for part in parts]
    return {"candidates": [{"content": {"role": "model", "parts": parts}, **candidate}]}


def stream(*parts, stop="STOP", **candidate):
    """A chunk for each part. The last one has the finish reason."""
    last = chunk(*parts[-1:], finishReason=stop, **candidate)
    return support.sse(*map(chunk, parts[:-1]), last)


def call(name="weather", signature=None, **fields):
    signed = {"thoughtSignature": signature} if signature else {}
    return {"functionCall": {"name": name, **fields}, **signed}


def read(body, reader=None, **options):
    return support.outcome(support.decode(reader or codec(), body, **options))


def answered(message):
    """A message, and what lets the conversation go on after it."""
    results = [myco.ToolResult("ok") for _ in message.tool_uses]
    return [message, myco.ToolResults(results) if results else myco.UserMessage("And?")]


def sent_back(output, reader=None):
    """The parts of a reply in the next request, after a trip through storage."""
    stored = myco.history.dumps([*support.ASK, *answered(output.message)])
    return support.sent(reader or codec(), myco.history.loads(stored))["contents"][1]["parts"]


def post(engine, request):
    """The outcome of a request to the fake."""
    path = unquote(urlsplit(request.url).path)
    answer = engine.answer("http://127.0.0.1:9", path, request.headers(), request.body)
    decoder = request.decoder(answer.status, answer.headers)
    body = b"".join(piece for piece in answer.pieces if isinstance(piece, bytes))
    return support.outcome(decoder.feed(body) + decoder.end())


def events_in(body):
    return [json.loads(line[5:]) for line in body.splitlines() if line.startswith(b"data:")]


def assert_genai_accepts(body):
    for name, value in body.items():
        if name != "continuationToken":
            for each in value if isinstance(value, list) else [value]:
                SDK_TYPES[name].model_validate_json(msgspec.json.encode(each))

"""The fake's Gemini generateContent: Vertex on the server `vertex`, else the Developer API."""

import json
import re

from mycomodel.config import Protocol
from mycomodel.testing.fake.checks import Json, Refused
from mycomodel.testing.fake.gemini import rules
from mycomodel.testing.fake.gemini.fields import normalised
from mycomodel.testing.fake.gemini.reply import GeminiReply, google_error
from mycomodel.testing.fake.wire import Target, Wire

_PATH = r"(.*?)/(?:models|tunedModels)/(.+):(streamGenerateContent|generateContent|countTokens)"


def _target(path: str) -> Target | None:
    if not (found := re.fullmatch(_PATH, path)):
        return None
    base, model, method = found.groups()
    query = "count" if method == "countTokens" else None
    return Target(base, query, model, streams=method.startswith("stream"))


def _output_limit(body: Json) -> int | None:
    settings = normalised(body | {"contents": None})
    limit: int | None = settings.get("generationConfig", {}).get("maxOutputTokens")
    return limit


def _last_text(body: Json) -> str:
    try:
        parts = normalised(body)["contents"][-1]["parts"]
    except Refused:
        return ""
    for part in reversed(parts):
        response = part.get("functionResponse", {}).get("response", {})
        for text in (part.get("text"), *response.values()):
            if text and isinstance(text, str):
                return text
    return ""


WIRE = Wire(
    protocol=Protocol.GEMINI_GENERATE_CONTENT,
    target=_target,
    check=rules.check,
    reply=GeminiReply,
    error=lambda _, e: (google_error(e.status, e.message, e.code, e.retry_after), {}),
    answer_query=lambda _, __, tokens: {"totalTokens": tokens},
    frame=lambda chunk: f"data: {json.dumps(chunk)}\r\n\r\n".encode(),
    output_limit=_output_limit,
    last_text=_last_text,
)

"""The fake's Ollama."""

import json

from mycomodel.config import Protocol
from mycomodel.testing.fake.checks import Json
from mycomodel.testing.fake.ollama import rules
from mycomodel.testing.fake.ollama.reply import OllamaReply
from mycomodel.testing.fake.request import Request
from mycomodel.testing.fake.wire import Wire, by_suffix


def _show(request: Request, *_: object) -> Json:
    vision = ["vision"] if rules.has_vision(request) else []
    return {"model_info": {}, "capabilities": ["completion", "tools", "thinking", *vision]}


def _output_limit(body: Json) -> int | None:
    limit: int = (body.get("options") or {}).get("num_predict") or 0
    return limit if limit > 0 else None


WIRE = Wire(
    protocol=Protocol.OLLAMA_CHAT,
    target=by_suffix(generate="/api/chat", show="/api/show"),
    check=lambda request, target, _, notary: rules.check(request, target, notary),
    reply=OllamaReply,
    error=lambda _, error: ({"error": error.message}, {}),
    answer_query=_show,
    streams=lambda body: body.get("stream") is not False,
    content_type="application/x-ndjson",
    frame=lambda line: json.dumps(line, separators=(",", ":")).encode() + b"\n",
    output_limit=_output_limit,
)

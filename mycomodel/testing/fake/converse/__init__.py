"""The fake's Bedrock Converse."""

import re
from urllib.parse import unquote

from mycomodel.config import Protocol
from mycomodel.testing.fake.checks import Json
from mycomodel.testing.fake.converse import frames, rules
from mycomodel.testing.fake.converse.reply import ConverseReply, error_type
from mycomodel.testing.fake.servers import Server
from mycomodel.testing.fake.wire import Target, Wire
from mycomodel.testing.script import HttpError


def _target(path: str) -> Target | None:
    found = re.fullmatch(r"(.*?)/model/(.+)/(converse-stream|converse|count-tokens)", path)
    if not found:
        return None
    base, model, operation = found.groups()
    query = "count" if operation == "count-tokens" else None
    return Target(base, query, unquote(model), streams=operation == "converse-stream")


def _error(_: Server, error: HttpError) -> tuple[object, dict[str, str]]:
    kind = error_type(error.status, error.code)
    namespace = "http://internal.amazon.com/coral/com.amazon.bedrock/"
    return {"message": error.message}, {"x-amzn-errortype": f"{kind}:{namespace}"}


def _last_text(body: Json) -> str:
    for block in reversed(body["messages"][-1]["content"]):
        for each in reversed(block["toolResult"]["content"] if "toolResult" in block else [block]):
            if "text" in each:
                return str(each["text"])
    return ""


WIRE = Wire(
    protocol=Protocol.BEDROCK_CONVERSE,
    target=_target,
    check=lambda request, target, _, notary: rules.check(request.body, target, notary),
    reply=ConverseReply,
    error=_error,
    answer_query=lambda _, __, tokens: {"inputTokens": tokens},
    content_type="application/vnd.amazon.eventstream",
    frame=frames.event_frame,
    id_header="x-amzn-requestid",
    output_limit=lambda body: (body.get("inferenceConfig") or {}).get("maxTokens"),
    last_text=_last_text,
)

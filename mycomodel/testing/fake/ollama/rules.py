"""What Ollama refuses. What it would ignore without a sign is refused here too."""

import base64
import json

from mycomodel.testing.fake.checks import (
    NUMBER,
    Fields,
    Json,
    Refused,
    has,
    has_only,
    require,
    subschemas,
)
from mycomodel.testing.fake.reply import BYTES_PER_TOKEN
from mycomodel.testing.fake.request import Request
from mycomodel.testing.fake.seals import Chain, Notary
from mycomodel.testing.fake.servers import SERVERS
from mycomodel.testing.fake.wire import Target

_SETTINGS: Fields = {
    "tools": list,
    "options": dict,
    "format": (dict, str),
    "think": (bool, str),
    "keep_alive": (*NUMBER, str),
    "top_logprobs": int,
    **dict.fromkeys(("stream", "truncate", "shift", "logprobs"), bool),
}
_OPTIONS: Fields = {
    "stop": list,
    **dict.fromkeys(("num_ctx", "num_predict", "seed", "top_k"), int),
    **dict.fromkeys(("temperature", "top_p"), NUMBER),
}
_FIELDS_OF_ROLE: dict[str, Fields] = {
    "system": {},
    "user": {"images": list},
    "assistant": {"thinking": str, "tool_calls": list},
    "tool": {"images": list, "tool_name": str, "tool_call_id": str},
}
_MOST_ALTERNATIVES = 20


def has_vision(request: Request) -> bool:
    """Every model has, unless its id holds `text-only`."""
    return "text-only" not in request.model and not SERVERS[request.server].text_only


def check(request: Request, target: Target, notary: Notary) -> Chain:
    """Raises `Refused`."""
    body = request.body
    if not body.get("model"):
        raise Refused("model is required")
    if not target.query:
        has_only(body, "request", {"model": str, "messages": list}, _SETTINGS)
        _check_settings(body)
        for index, tool in enumerate(body.get("tools") or ()):
            _check_tool(tool, f"tools.{index}")
        _check_messages(body["messages"], has_vision(request))
        _check_window(body)
    return Chain(notary, None, ())  # Ollama signs nothing.


def _check_settings(body: Json) -> None:
    has(body.get("options") or {}, "options", {}, _OPTIONS)
    levels = (None, True, False, "low", "medium", "high", "max")
    require(body.get("think") in levels, "think", "invalid think value")
    form = body.get("format")
    require(not isinstance(form, str) or form in ("", "json"), "format", "invalid format")
    if not 0 <= (body.get("top_logprobs") or 0) <= _MOST_ALTERNATIVES:
        raise Refused(f"top_logprobs must be between 0 and {_MOST_ALTERNATIVES}")


def _check_tool(tool: Json, where: str) -> None:
    has_only(tool, where, {"type": str, "function": dict}, {})
    function = tool["function"]
    has_only(function, f"{where}.function", {"name": str}, {"description": str, "parameters": dict})
    for schema in subschemas(function.get("parameters")):
        require("$ref" not in schema, where, "a $ref never reaches the model")
    for name, schema in ((function.get("parameters") or {}).get("properties") or {}).items():
        require(isinstance(schema, dict), f"{where}.{name}", "cannot unmarshal into ToolProperty")


def _check_messages(messages: list[Json], sees: bool) -> None:
    require(messages, "messages", "without any, the request only loads the model")
    awaited: list[Json] = []
    for index, message in enumerate(messages):
        where = f"messages.{index}"
        has(message, where, {"role": str})
        require(message["role"] in _FIELDS_OF_ROLE, f"{where}.role", "unknown role")
        has_only(
            message, where, {"role": str}, {"content": str, **_FIELDS_OF_ROLE[message["role"]]}
        )
        for image in message.get("images") or ():
            require(sees, where, "a model without vision ignores images")
            _check_image(image, where)
        if message["role"] == "tool":
            require(awaited, where, "a result must follow its call")
            _check_result(message, awaited.pop(0), where)
            continue
        require(not awaited, where, "a call before it has no result")
        awaited = list(message.get("tool_calls") or ())
        for call in awaited:
            has(call, f"{where}.tool_calls", {"function": dict}, {"id": str})
            has(call["function"], f"{where}.tool_calls.function", {"name": str, "arguments": dict})
    require(not awaited, "messages", "the last call has no result")


def _check_result(result: Json, call: Json, where: str) -> None:
    """Chat templates pair a result with its call by position."""
    for field, value in (("tool_name", call["function"]["name"]), ("tool_call_id", call.get("id"))):
        require(result.get(field) in (None, value), f"{where}.{field}", "is another call's")


def _check_image(image: str, where: str) -> None:
    try:
        data = base64.b64decode(image, validate=True)
    except ValueError:
        data = b""
    require(data, where, "illegal base64 data")


def _check_window(body: Json) -> None:
    window = (body.get("options") or {}).get("num_ctx")
    size = len(json.dumps([message.get("content") for message in body["messages"]]))
    if window and size // BYTES_PER_TOKEN > window and body.get("truncate") is False:
        raise Refused("the input length exceeds the context length")

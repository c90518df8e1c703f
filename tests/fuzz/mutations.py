"""Valid replies that use every kind of event, and ways of spoiling them.

All choices go through `pick(options)`, so that either fuzzer can make them.
"""

import copy
import json

from tests.support import sse
from tests.support.replies import CHAT, CLAUDE, OPENAI, SPEAKERS

_URL = {"type": "url_citation", "url": "https://a.invalid", "title": "A", "end_index": 2}
_ERROR = {
    "message": "try again in 2s",
    "type": "server_error",
    "code": 429,
    "metadata": {"raw": ""},
}


def _block_delta(index, kind, **fields):
    return {"type": "content_block_delta", "index": index, "delta": {"type": kind, **fields}}


_BLOCKS = [
    {"type": "thinking", "thinking": "H", "signature": ""},
    {"type": "redacted_thinking", "data": "blob"},
    {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}},
    {"type": "web_search_tool_result", "tool_use_id": "s", "content": [{"url": "u"}]},
    {"type": "text", "text": "So", "citations": [_URL]},
    {"type": "tool_use", "id": "t", "name": "f", "input": {"a": 1}, "caller": {"type": "code"}},
]
_ITEMS = [
    {
        "type": "reasoning",
        "id": "r",
        "summary": [{"type": "summary_text", "text": "Hm"}],
        "content": [{"type": "reasoning_text", "text": "So"}],
        "encrypted_content": "blob",
    },
    {
        "type": "message",
        "id": "m",
        "phase": "commentary",
        "content": [{"type": "output_text", "text": "Hi", "annotations": [_URL], "refusal": None}],
    },
    {"type": "function_call", "id": "f", "name": "f", "arguments": "{}", "namespace": "n"},
    {"type": "image_generation_call", "id": "i", "result": "iVBORw0KGgo=", "output_format": "png"},
]
_DELTAS = [
    {"reasoning_content": "Hm", "refusal": None},
    {"reasoning": "m", "reasoning_details": [{"type": "reasoning.text", "text": "m", "index": 0}]},
    {"reasoning_details": [{"type": "reasoning.encrypted", "data": "blob", "id": "t"}]},
    {"content": [{"type": "thinking", "thinking": [{"text": "So"}]}, {"text": "Hi"}]},
    {"annotations": [{"type": "url_citation", "url_citation": _URL}]},
    {"images": [{"image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}}]},
    {
        "tool_calls": [
            {"id": "t", "function": {"name": "f"}, "extra_content": {"google": {"s": "x"}}}
        ]
    },
]
_RICH = {
    CLAUDE: [
        *(CLAUDE.block(block, 2 + n) for n, block in enumerate(_BLOCKS)),
        _block_delta(2, "thinking_delta", thinking="m"),
        _block_delta(2, "signature_delta", signature="sig"),
        _block_delta(4, "input_json_delta", partial_json='{"q": "x"}'),
        _block_delta(6, "citations_delta", citation=_URL),
        {"type": "content_block_stop", "index": 6},
        {"type": "ping"},
    ],
    OPENAI: [
        *(OPENAI.item(item, 2 + n) for n, item in enumerate(_ITEMS)),
        {"type": "response.reasoning_summary_text.delta", "item_id": "r", "delta": "Hm"},
        {"type": "response.reasoning_text.delta", "output_index": 2, "delta": "So"},
        {"type": "response.output_text.annotation.added", "item_id": "m", "annotation": _URL},
        {"type": "response.function_call_arguments.done", "item_id": "f", "arguments": "{}"},
        *(OPENAI.item(item, 2 + n, "done") for n, item in enumerate(_ITEMS)),
    ],
    CHAT: [
        *(CHAT.choice(delta, error=None, native_finish_reason=None) for delta in _DELTAS),
        {
            "choices": [],
            "citations": ["https://a.invalid"],
            "x_groq": {"usage": {"total_tokens": 9}},
        },
    ],
}
_WHOLE = {
    CLAUDE: {"content": _BLOCKS},
    OPENAI: {"output": _ITEMS},
    CHAT: {
        "choices": [
            {
                "message": {k: v for delta in _DELTAS for k, v in delta.items()},
                "finish_reason": "stop",
            }
        ]
    },
}


def streams(speaker):
    plain = [*speaker.text("Hel", "lo"), *speaker.call('{"city": "Oslo"}')]
    return [[*speaker.opening(), *body, *speaker.end()] for body in (plain, _RICH[speaker] + plain)]


def documents(speaker):
    return [speaker.whole("Hello"), speaker.whole("Hello") | _WHOLE[speaker]]


def _places(value):
    """Every container and key inside a JSON value."""
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from _places(value[key])


_ALL = [[*streams(s), *documents(s), s.error(_ERROR)] for s in SPEAKERS]
_KEYS = sorted({key for _, key in _places(_ALL) if isinstance(key, str)})
_ODD = [
    *(None, True, False, 0, -1, 16, 10**9, 2**64, 1.5, float("nan"), float("inf")),
    *("", " ", "null", "{", "{}", "[DONE]", "é\0", "x" * 200, "data:,", "http://", "a b/c"),
    *("\ud83c", "\udf44", "a\ud83c", '{"a": "\\ud83c"}', '{"a": 1e999}', '{"\ud83c": 1}'),
    *("length", "max_tokens", "pause_turn", "refusal", "error", "failed", "incomplete"),
    *([], [None], [[]], [{}], ["\ud83c"], {}, {"type": 1}, {"type": []}, {"\ud83c": 1}, _ERROR),
    json.loads("[" * 195 + "]" * 195),
    json.loads("[" * 210 + "]" * 210),
]


def _mutate(values, pick):
    if not values:
        return
    # An event first, so that moving whole events is as likely as changing their fields.
    at = pick(range(len(values)))
    container, key = pick([(values, at), *_places(values[at])][:80])
    match pick(["odd", "odd", "odd", "borrow", "add", "drop", "move", "repeat"]):
        case "odd":
            container[key] = copy.deepcopy(pick(_ODD))
        case "borrow":
            other, other_key = pick([*_places(values)])
            container[key] = copy.deepcopy(other[other_key])
        case "add" if isinstance(container, dict):
            container[pick(_KEYS)] = copy.deepcopy(pick(_ODD))
        case "add" | "drop":
            del container[key]
        case "move":
            values.insert(pick(range(len(values))), values.pop(at))
        case "repeat":
            values.insert(pick(range(len(values))), copy.deepcopy(values[at]))


def spoiled(speaker, pick):
    """The body of a stream, a whole reply or an error, after a few changes."""
    is_stream = pick([True, True, False])
    if is_stream:
        seeds = [*streams(speaker), speaker.opening() + speaker.error(_ERROR)]
    else:
        seeds = [[document] for document in (*documents(speaker), {"error": _ERROR})]
    values = json.loads(json.dumps(seeds[pick([0, 1, 1, 1, 2])]))
    for _ in range(pick([1, 1, 2, 3, 6])):
        _mutate(values, pick)
    body = sse(*map(_sendable, values)) if is_stream else "".join(map(json.dumps, values)).encode()
    return body[: pick(range(len(body) + 1))] if pick(range(10)) == 9 else body


def _sendable(event):
    return event if event == "[DONE]" else json.dumps(event)

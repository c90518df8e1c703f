"""Valid replies that use every kind of event, in each protocol."""

import json
from collections.abc import Callable
from typing import NamedTuple

import mycomodel as myco
from mycomodel.testing.fake.converse.frames import frame, text_headers
from tests.fuzz import converse_seeds, gemini_seeds
from tests.protocols.converse.support import CONVERSE, EVENT_STREAM
from tests.protocols.gemini.support import GEMINI
from tests.protocols.ollama import support as ollama
from tests.support import SSE, sse
from tests.support.replies import CHAT, CLAUDE, OPENAI

_URL = {"type": "url_citation", "url": "https://a.invalid", "title": "A", "end_index": 2}
ERROR = {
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


_LOGPROBS = [{"token": "Hi", "logprob": -0.5, "top_logprobs": [{"token": "a", "logprob": -2}]}]
_OLLAMA_PLAIN = [ollama.line("Hel"), ollama.line("lo"), ollama.call(city="Oslo"), ollama.end()]
_OLLAMA_RICH = [ollama.line(thinking="Hm"), ollama.line("Hi") | {"logprobs": _LOGPROBS}]


def _as_sse(events):
    return sse(*(event if event == "[DONE]" else json.dumps(event) for event in events))


def _as_lines(events):
    return "".join(json.dumps(event) + "\n" for event in events).encode()


def frame_parts(events):
    """The headers and the payload of each `{name: fields}`. Any other value is all payload."""
    for event in events:
        for name, fields in event.items() if isinstance(event, dict) else [("metadata", event)]:
            kind = "exception" if name.endswith("Exception") else "event"
            headers = {":message-type": kind, f":{kind}-type": ascii(name)[1:-1]}
            yield text_headers(headers), json.dumps(fields).encode()


def _as_frames(events):
    return b"".join(frame(*parts) for parts in frame_parts(events))


class Seeds(NamedTuple):
    protocol: myco.Protocol
    streams: list
    """The events of a plain reply and of a rich one."""
    documents: list
    """The same two, whole."""
    failing: list
    """The events of a stream that ends in an error."""
    write: Callable = _as_sse
    headers: dict = SSE

    def headers_for(self, body):
        """Only the content type tells a whole Converse reply from a damaged stream."""
        is_whole = self.protocol is CONVERSE and body.startswith(b"{")
        return {"content-type": "application/json"} if is_whole else self.headers

    def bodies(self):
        return [*map(self.write, self.streams), *(json.dumps(d).encode() for d in self.documents)]


def _spoken_by(speaker):
    plain = [*speaker.text("Hel", "lo"), *speaker.call('{"city": "Oslo"}')]
    return Seeds(
        speaker.protocol,
        [[*speaker.opening(), *body, *speaker.end()] for body in (plain, _RICH[speaker] + plain)],
        [speaker.whole("Hello"), speaker.whole("Hello") | _WHOLE[speaker]],
        speaker.opening() + speaker.error(ERROR),
    )


SEEDS = [
    *map(_spoken_by, (CLAUDE, OPENAI, CHAT)),
    Seeds(
        ollama.OLLAMA,
        [_OLLAMA_PLAIN, _OLLAMA_RICH + _OLLAMA_PLAIN],
        [
            ollama.end() | {"message": each["message"]}
            for each in (ollama.line("Hi"), ollama.call())
        ],
        [ollama.line("Hel"), {"error": ERROR["message"]}],
        _as_lines,
        ollama.NDJSON,
    ),
    Seeds(GEMINI, gemini_seeds.STREAMS, gemini_seeds.DOCUMENTS, gemini_seeds.FAILING),
    Seeds(
        CONVERSE,
        converse_seeds.STREAMS,
        converse_seeds.DOCUMENTS,
        converse_seeds.FAILING,
        _as_frames,
        EVENT_STREAM,
    ),
]

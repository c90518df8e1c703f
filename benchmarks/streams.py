"""A reply as each protocol's events, with the fields that real servers send."""

import json
from collections.abc import Iterator
from struct import pack
from typing import Any
from zlib import crc32

from .jobs import ANTHROPIC, COMPLETIONS, CONVERSE, GEMINI, OLLAMA, RESPONSES
from .traffic import MODELS, SIGNATURE, Block

Event = dict[str, Any]

_ID = "0f3a9c41d27b48e6a5c1907be2d4f863"
_CONTENT_TYPES = {OLLAMA: "application/x-ndjson", CONVERSE: "application/vnd.amazon.eventstream"}


def content_type(protocol: str) -> str:
    """The media type of the protocol's stream."""
    return _CONTENT_TYPES.get(protocol, "text/event-stream")


def events(protocol: str, blocks: list[Block]) -> list[bytes]:
    """The framed events of one reply."""
    if protocol == OLLAMA:
        return [_json(event) + b"\n" for event in _ollama(blocks)]
    if protocol == GEMINI:
        return [b"data: %b\r\n\r\n" % _json(event) for event in _gemini(blocks)]
    if protocol == CONVERSE:
        return [_aws_frame(name, event) for name, event in _converse(blocks)]
    if protocol == COMPLETIONS:
        return [*(b"data: %b\n\n" % _json(e) for e in _completions(blocks)), b"data: [DONE]\n\n"]
    named = {ANTHROPIC: _anthropic, RESPONSES: _numbered_responses}[protocol](blocks)
    return [b"event: %b\ndata: %b\n\n" % (e["type"].encode(), _json(e)) for e in named]


def _json(event: Event) -> bytes:
    return json.dumps(event, ensure_ascii=False, separators=(",", ":")).encode()


def _aws_frame(name: str, event: Event) -> bytes:
    fields = {":event-type": name, ":content-type": "application/json", ":message-type": "event"}
    headers = b"".join(
        pack("B", len(key)) + key.encode() + pack(">BH", 7, len(value)) + value.encode()
        for key, value in fields.items()
    )
    payload = _json({**event, "p": "abcdefghijklmnopqrstuvwxyzABCD"})  # Bedrock pads each event
    lengths = pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame = lengths + pack(">I", crc32(lengths)) + headers + payload
    return frame + pack(">I", crc32(frame))


def _logprobs(block: Block, token: str) -> list[Event]:
    if not block.alternatives:
        return []
    entry = {"token": token, "logprob": -0.3172, "bytes": list(token.encode())}
    return [{**entry, "top_logprobs": [entry] * block.alternatives}]


def _has_calls(blocks: list[Block]) -> bool:
    return any(block.kind == "call" for block in blocks)


def _anthropic(blocks: list[Block]) -> Iterator[Event]:
    usage = {"input_tokens": 25, "cache_read_input_tokens": 0, "output_tokens": 1}
    message = {"id": f"msg_{_ID}", "type": "message", "role": "assistant"}
    message["model"] = MODELS[ANTHROPIC]
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    for index, (kind, deltas, serial, _) in enumerate(blocks):
        call = {"type": "tool_use", "id": f"toolu_{serial}", "name": "tool_0", "input": {}}
        start, tag, field = {
            "text": ({"type": "text", "text": ""}, "text_delta", "text"),
            "thinking": ({"type": "thinking", "thinking": ""}, "thinking_delta", "thinking"),
            "call": (call, "input_json_delta", "partial_json"),
        }[kind]
        yield {"type": "content_block_start", "index": index, "content_block": start}
        changes = [{"type": tag, field: delta} for delta in deltas]
        if kind == "thinking":
            changes.append({"type": "signature_delta", "signature": SIGNATURE})
        for change in changes:
            yield {"type": "content_block_delta", "index": index, "delta": change}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": "tool_use" if _has_calls(blocks) else "end_turn", "stop_sequence": None}
    yield {"type": "message_delta", "delta": stop, "usage": {**usage, "output_tokens": 50}}
    yield {"type": "message_stop"}


def _numbered_responses(blocks: list[Block]) -> Iterator[Event]:
    for number, (tag, fields) in enumerate(_responses(blocks)):
        yield {"type": f"response.{tag}", "sequence_number": number, **fields}


def _responses(blocks: list[Block]) -> Iterator[tuple[str, Event]]:
    response: Event = {"id": f"resp_{_ID}", "object": "response", "created_at": 1}
    response["model"] = MODELS[RESPONSES]
    response |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    for tag in ("created", "in_progress"):
        yield tag, {"response": {**response, "status": "in_progress", "output": []}}
    output = []
    for index, block in enumerate(blocks):
        for tag, fields in _responses_item(f"{_ID}{block.serial}_{index}", block):
            yield tag, {"output_index": index, **fields}
        output.append(fields["item"])
    usage: Event = {"input_tokens": 25, "output_tokens": 50, "total_tokens": 75}
    usage["input_tokens_details"] = {"cached_tokens": 0, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    response |= {"status": "completed", "output": output, "usage": usage}
    yield "completed", {"response": response}


def _responses_item(item_id: str, block: Block) -> Iterator[tuple[str, Event]]:
    whole = "".join(block.deltas)
    item: Event = {"id": item_id, "status": "in_progress"}
    at: Event = {"item_id": item_id}
    if block.kind == "thinking":
        item |= {"type": "reasoning", "summary": []}
        yield "output_item.added", {"item": item}
        done: Event = {"encrypted_content": SIGNATURE}
    elif block.kind == "call":
        item |= {"type": "function_call", "call_id": f"call_{item_id}", "name": "tool_0"}
        yield "output_item.added", {"item": {**item, "arguments": ""}}
        for delta in block.deltas:
            yield "function_call_arguments.delta", {**at, "delta": delta, "obfuscation": "Xq3"}
        done = {"arguments": whole}
        yield "function_call_arguments.done", {**at, **done, "name": "tool_0"}
    else:
        item |= {"type": "message", "role": "assistant"}
        at["content_index"] = 0
        part: Event = {"type": "output_text", "annotations": [], "logprobs": [], "text": whole}
        yield "output_item.added", {"item": {**item, "content": []}}
        yield "content_part.added", {**at, "part": {**part, "text": ""}}
        for delta in block.deltas:
            logprobs = _logprobs(block, delta)
            fields = {"delta": delta, "logprobs": logprobs, "obfuscation": "Xq3"}
            yield "output_text.delta", {**at, **fields}
        part["logprobs"] = [entry for delta in block.deltas for entry in _logprobs(block, delta)]
        yield "output_text.done", {**at, "text": whole, "logprobs": part["logprobs"]}
        yield "content_part.done", {**at, "part": part}
        done = {"content": [part]}
    yield "output_item.done", {"item": {**item, **done, "status": "completed"}}


def _completions(blocks: list[Block]) -> Iterator[Event]:
    head = {"id": f"chatcmpl-{_ID}", "object": "chat.completion.chunk", "created": 1}
    head |= {"service_tier": "default", "system_fingerprint": "fp_5b1c07e2"}
    head["model"] = MODELS[COMPLETIONS]

    def chunk(delta: Event, finish_reason: str | None = None, logprobs: Any = None) -> Event:
        choice = {"index": 0, "delta": delta, "logprobs": logprobs, "finish_reason": finish_reason}
        return {**head, "choices": [choice], "usage": None, "obfuscation": "Xq3"}

    yield chunk({"role": "assistant", "content": "", "refusal": None})
    calls = 0
    for block in blocks:
        kind, deltas, serial, _ = block
        if kind == "call":
            start = {"index": calls, "id": f"call_{serial}", "type": "function"}
            function = {"name": "tool_0", "arguments": ""}
            yield chunk({"tool_calls": [{**start, "function": function}]})
            for delta in deltas:
                yield chunk({"tool_calls": [{"index": calls, "function": {"arguments": delta}}]})
            calls += 1
        elif kind == "thinking":
            yield from (chunk({"reasoning_content": delta}) for delta in deltas)
        else:
            for delta in deltas:
                logprobs = _logprobs(block, delta)
                yield chunk({"content": delta}, None, {"content": logprobs} if logprobs else None)
    yield chunk({}, "tool_calls" if calls else "stop")
    usage = {"prompt_tokens": 25, "completion_tokens": 50, "total_tokens": 75}
    yield {**head, "choices": [], "usage": usage}


def _ollama(blocks: list[Block]) -> Iterator[Event]:
    def line(**fields: Any) -> Event:
        head = {"model": MODELS[OLLAMA], "created_at": "2026-01-01T00:00:00.123456789Z"}
        return {**head, "message": {"role": "assistant", "content": "", **fields}, "done": False}

    for block in blocks:
        if block.kind == "call":  # It comes whole.
            arguments = json.loads("".join(block.deltas))
            function = {"index": block.serial, "name": "tool_0", "arguments": arguments}
            yield line(tool_calls=[{"id": f"call_{block.serial}", "function": function}])
        elif block.kind == "thinking":
            yield from (line(thinking=delta) for delta in block.deltas)
        else:
            for delta in block.deltas:
                logprobs = _logprobs(block, delta)
                yield line(content=delta) | ({"logprobs": logprobs} if logprobs else {})
    times = {f"{name}_duration": 1_000_000 for name in ("total", "load", "prompt_eval", "eval")}
    counts = {"prompt_eval_count": 25, "eval_count": sum(len(b.deltas) for b in blocks)}
    yield {**line(), "done": True, "done_reason": "stop", **times, **counts}


def _gemini(blocks: list[Block]) -> Iterator[Event]:
    def chunk(part: Event, **fields: str) -> Event:
        candidate = {"content": {"parts": [part], "role": "model"}, **fields, "index": 0}
        usage: Event = {"promptTokenCount": 25, "candidatesTokenCount": 50, "totalTokenCount": 75}
        usage["promptTokensDetails"] = [{"modality": "TEXT", "tokenCount": 25}]
        names = {"modelVersion": MODELS[GEMINI], "responseId": _ID[:23]}
        return {"candidates": [candidate], "usageMetadata": usage, **names}

    signed: Event = {}  # The signature rides on the call, or else on the last part.
    for kind, deltas, _, _ in blocks:
        if kind == "call":  # It comes whole.
            call = {"name": "tool_0", "args": json.loads("".join(deltas))}
            yield chunk({"functionCall": call, **signed})
            signed = {}
        elif kind == "thinking":
            yield from (chunk({"text": delta, "thought": True}) for delta in deltas)
            signed = {"thoughtSignature": SIGNATURE}
        else:
            yield from (chunk({"text": delta}) for delta in deltas)
    yield chunk({"text": "", **signed}, finishReason="STOP")


def _converse(blocks: list[Block]) -> Iterator[tuple[str, Event]]:
    yield "messageStart", {"role": "assistant"}
    for index, (kind, deltas, serial, _) in enumerate(blocks):
        at = {"contentBlockIndex": index}
        changes: list[Event]
        if kind == "call":
            call = {"name": "tool_0", "toolUseId": f"tooluse_{serial}"}
            yield "contentBlockStart", {**at, "start": {"toolUse": call}}
            changes = [{"toolUse": {"input": delta}} for delta in deltas]
        elif kind == "thinking":
            changes = [{"reasoningContent": {"text": delta}} for delta in deltas]
            changes.append({"reasoningContent": {"signature": SIGNATURE}})
        else:
            changes = [{"text": delta} for delta in deltas]
        yield from (("contentBlockDelta", {**at, "delta": change}) for change in changes)
        yield "contentBlockStop", at
    yield "messageStop", {"stopReason": "tool_use" if _has_calls(blocks) else "end_turn"}
    usage = {"inputTokens": 25, "outputTokens": 50, "totalTokens": 75}
    yield "metadata", {"metrics": {"latencyMs": 900}, "usage": usage}

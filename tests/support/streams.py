"""Builders of small streams in each protocol."""

import json

from tests.support import ANTHROPIC, COMPLETIONS, RESPONSES, sse


def anthropic(*blocks, stop="end_turn", usage=None):
    """Each block is its start, then its deltas."""
    start = {"model": "served", "usage": {"input_tokens": 5, "output_tokens": 1}}
    events = [{"type": "message_start", "message": start}]
    for index, (block, *deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    ending = {"delta": {"stop_reason": stop}, "usage": usage or {"output_tokens": 7}}
    return sse(*events, {"type": "message_delta", **ending}, {"type": "message_stop"})


def text(*pieces):
    return [{"type": "text", "text": ""}, *({"type": "text_delta", "text": p} for p in pieces)]


def thinking(thought, signature):
    return [
        {"type": "thinking", "thinking": "", "signature": ""},
        {"type": "thinking_delta", "thinking": thought},
        {"type": "signature_delta", "signature": signature},
    ]


def tool_use(id, arguments="{}", kind="tool_use", name="weather"):
    start = {"type": kind, "id": id, "name": name, "input": {}}
    return [start, {"type": "input_json_delta", "partial_json": arguments}]


def search_result(id):
    return [{"type": "web_search_tool_result", "tool_use_id": id, "content": []}]


def event(name, **fields):
    return {"type": f"response.{name}", **fields}


def responses(*items, **response):
    """Items that come whole, with no deltas."""
    events = [event("created", response={"model": "served"})]
    for index, item in enumerate(items):
        events.append(event("output_item.added", output_index=index, item=item))
        events.append(event("output_item.done", output_index=index, item=item))
    return sse(*events, event("completed", response={"status": "completed", **response}))


def message(words, **fields):
    return {"type": "message", "content": [{"type": "output_text", "text": words}], **fields}


def reasoning(blob, *summaries):
    summary = [{"type": "summary_text", "text": words} for words in summaries]
    return {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": blob}


def function_call(id, arguments="{}", name="weather"):
    return {"type": "function_call", "call_id": id, "name": name, "arguments": arguments}


def chat(*deltas, stop="stop", usage=None):
    chunks = [{"model": "served", "choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    last = {"choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage}
    return sse(*chunks, last, "[DONE]")


def fragment(index=0, id=None, name=None, arguments="", **fields):
    function = {"name": name, "arguments": arguments}
    return {"tool_calls": [{"index": index, "id": id, "function": function, **fields}]}


def reasoned_call(protocol, secret="SECRET"):
    """A turn that thinks, speaks and makes one call. `secret` is its opaque value."""
    arguments = json.dumps({"city": "Oslo"})
    if protocol is ANTHROPIC:
        blocks = thinking("Hmm.", secret), text("Looking."), tool_use("toolu_1", arguments)
        return anthropic(*blocks, stop="tool_use")
    if protocol is RESPONSES:
        items = reasoning(secret, "Hmm."), message("Looking."), function_call("call_1", arguments)
        return responses(*items)
    assert protocol is COMPLETIONS
    detail = {"type": "reasoning.text", "index": 0, "format": "anthropic-claude-v1"}
    return chat(
        {"reasoning": "Hmm.", "reasoning_details": [detail | {"text": "Hmm."}]},
        {"reasoning_details": [detail | {"signature": secret}]},
        {"content": "Looking."},
        fragment(0, "call_1", "weather", arguments),
        stop="tool_calls",
    )

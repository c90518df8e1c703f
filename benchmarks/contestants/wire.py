"""Request bodies as plain dicts, for the contestants that have no message types of their own."""

import json
from collections.abc import Callable
from typing import Any

from ..jobs import ANTHROPIC, COMPLETIONS, RESPONSES
from ..traffic import MAX_TOKENS, MODEL, Prompt

Json = dict[str, Any]
Dumps = Callable[[Any], str]


def body(protocol: str, prompt: Prompt, dumps: Dumps = json.dumps) -> Json:
    """The body of a streaming request; `dumps` writes the calls' arguments."""
    build = {ANTHROPIC: _anthropic, RESPONSES: _responses, COMPLETIONS: _completions}[protocol]
    fields = {"model": MODEL, "stream": True, **build(prompt, dumps)}
    if not prompt.tools:
        del fields["tools"]
    return fields


def _anthropic(prompt: Prompt, dumps: Dumps) -> Json:
    messages: list[Json] = []
    for r in prompt.rounds:
        call = {"type": "tool_use", "id": r.call_id, "name": r.tool, "input": r.arguments}
        result = {"type": "tool_result", "tool_use_id": r.call_id, "content": r.result}
        messages += (
            {"role": "user", "content": r.question},
            {"role": "assistant", "content": [{"type": "text", "text": r.remark}, call]},
            {"role": "user", "content": [result]},
            {"role": "assistant", "content": r.answer},
        )
    messages.append({"role": "user", "content": prompt.question})
    tools = [{"name": n, "description": d, "input_schema": s} for n, d, s in prompt.tools]
    return {"system": prompt.system, "messages": messages, "tools": tools, "max_tokens": MAX_TOKENS}


def _responses(prompt: Prompt, dumps: Dumps) -> Json:
    items: list[Json] = []
    for r in prompt.rounds:
        arguments = dumps(r.arguments)
        items += (
            {"role": "user", "content": r.question},
            {"role": "assistant", "content": r.remark},
            {"type": "function_call", "call_id": r.call_id, "name": r.tool, "arguments": arguments},
            {"type": "function_call_output", "call_id": r.call_id, "output": r.result},
            {"role": "assistant", "content": r.answer},
        )
    items.append({"role": "user", "content": prompt.question})
    tools = [
        {"type": "function", "name": n, "description": d, "parameters": s, "strict": False}
        for n, d, s in prompt.tools
    ]
    return {"instructions": prompt.system, "input": items, "tools": tools}


def _completions(prompt: Prompt, dumps: Dumps) -> Json:
    messages: list[Json] = [{"role": "system", "content": prompt.system}]
    for r in prompt.rounds:
        function = {"name": r.tool, "arguments": dumps(r.arguments)}
        call = {"id": r.call_id, "type": "function", "function": function}
        messages += (
            {"role": "user", "content": r.question},
            {"role": "assistant", "content": r.remark, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": r.call_id, "content": r.result},
            {"role": "assistant", "content": r.answer},
        )
    messages.append({"role": "user", "content": prompt.question})
    tools = [
        {"type": "function", "function": {"name": n, "description": d, "parameters": s}}
        for n, d, s in prompt.tools
    ]
    return {"messages": messages, "tools": tools, "stream_options": {"include_usage": True}}

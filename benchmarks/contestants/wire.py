"""Requests as plain dicts, for the contestants that have no message types of their own."""

import json
from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from typing import Any

from ..jobs import ANTHROPIC, COMPLETIONS, CONVERSE, GEMINI, OLLAMA, RESPONSES
from ..traffic import MAX_TOKENS, SYSTEM, Prompt, Reply, Step, Tool

Json = dict[str, Any]


@dataclass(slots=True)
class Turn:
    """An assistant's turn with one call at most, as it is gathered from a stream."""

    text: list[str] = field(default_factory=list)
    tool: str = ""
    call_id: str = ""
    input: Any = None
    arguments: list[str] = field(default_factory=list)  # the input, where it comes in pieces
    thinking: list[str] = field(default_factory=list)
    signature: str = ""
    reasoning_id: str = ""

    def finish(self) -> Reply:
        """Parse the input, and give the turn in the form that is checked."""
        if self.arguments:
            self.input = json.loads("".join(self.arguments))
        return "".join(self.text), [] if self.input is None else [self.input]


def messages(protocol: str, prompt: Prompt) -> list[Json]:
    """The history of a request."""
    in_history = protocol in (COMPLETIONS, OLLAMA)
    history = [{"role": "system", "content": SYSTEM}] if in_history else []
    for r in prompt.rounds:
        turn = Turn([r.remark], r.tool, r.call_id, r.arguments)
        history += (
            _user(protocol, r.question),
            *assistant(protocol, turn),
            *after(protocol, turn, Step(r.result, None)),
            *assistant(protocol, Turn([r.answer])),
        )
    return [*history, _user(protocol, prompt.question)]


def settings(protocol: str, tools: list[Tool]) -> Json:
    """The keywords of a streaming call, but for the model and the history."""
    plain = [{"name": n, "description": d, "parameters": s} for n, d, s in tools]
    fields: Json
    if protocol == CONVERSE:
        specs = [{"name": n, "description": d, "inputSchema": {"json": s}} for n, d, s in tools]
        fields = {"system": [{"text": SYSTEM}], "inferenceConfig": {"maxTokens": MAX_TOKENS}}
        offered = {"toolConfig": {"tools": [{"toolSpec": spec} for spec in specs]}}
        return fields | offered if tools else fields
    listed: list[Json]
    if protocol == ANTHROPIC:
        fields = {"stream": True, "system": SYSTEM, "max_tokens": MAX_TOKENS}
        listed = [{"name": n, "description": d, "input_schema": s} for n, d, s in tools]
    elif protocol == RESPONSES:
        fields = {"stream": True, "instructions": SYSTEM}
        listed = [{"type": "function", **tool, "strict": False} for tool in plain]
    elif protocol == GEMINI:
        fields = {"system_instruction": SYSTEM, "automatic_function_calling": {"disable": True}}
        specs = [{"name": n, "description": d, "parameters_json_schema": s} for n, d, s in tools]
        listed = [{"function_declarations": specs}]
    else:
        fields = {"stream": True}
        if protocol == COMPLETIONS:
            fields["stream_options"] = {"include_usage": True}
        listed = [{"type": "function", "function": tool} for tool in plain]
    return fields | {"tools": listed} if tools else fields


def assistant(protocol: str, turn: Turn) -> list[Json]:
    """A finished turn, as it is sent back."""
    spell = {
        ANTHROPIC: _anthropic_turn,
        RESPONSES: _responses_turn,
        COMPLETIONS: _completions_turn,
        OLLAMA: _ollama_turn,
        GEMINI: _gemini_turn,
        CONVERSE: _converse_turn,
    }[protocol]
    return spell(turn, "".join(turn.text), "".join(turn.thinking))


def after(protocol: str, turn: Turn, step: Step) -> list[Json]:
    """The result of the turn's call, and any screenshot."""
    text, png = step
    if protocol == ANTHROPIC:
        blocks: list[Json] = [{"type": "tool_result", "tool_use_id": turn.call_id, "content": text}]
        if png:
            source = {"type": "base64", "media_type": "image/png", "data": b64encode(png).decode()}
            blocks.append({"type": "image", "source": source})
        return [{"role": "user", "content": blocks}]
    if protocol == CONVERSE:
        blocks = [{"toolResult": {"toolUseId": turn.call_id, "content": [{"text": text}]}}]
        if png:
            blocks.append({"image": {"format": "png", "source": {"bytes": png}}})
        return [{"role": "user", "content": blocks}]
    if protocol == GEMINI:
        blocks = [{"function_response": {"name": turn.tool, "response": {"output": text}}}]
        if png:
            blocks.append({"inline_data": {"mime_type": "image/png", "data": png}})
        return [{"role": "user", "parts": blocks}]
    result: Json = {
        RESPONSES: {"type": "function_call_output", "call_id": turn.call_id, "output": text},
        COMPLETIONS: {"role": "tool", "tool_call_id": turn.call_id, "content": text},
        OLLAMA: {"role": "tool", "tool_name": turn.tool, "content": text},
    }[protocol]
    return [result, _screenshot(protocol, png)] if png else [result]


def _screenshot(protocol: str, png: bytes) -> Json:
    if protocol == OLLAMA:
        return {"role": "user", "images": [png]}
    url = f"data:image/png;base64,{b64encode(png).decode()}"
    if protocol == RESPONSES:
        return {"role": "user", "content": [{"type": "input_image", "image_url": url}]}
    return {"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}}]}


def _user(protocol: str, text: str) -> Json:
    if protocol == GEMINI:
        return {"role": "user", "parts": [{"text": text}]}
    return {"role": "user", "content": [{"text": text}] if protocol == CONVERSE else text}


def _anthropic_turn(turn: Turn, text: str, thinking: str) -> list[Json]:
    blocks: list[Json] = [{"type": "text", "text": text}]
    if turn.signature:
        blocks.insert(0, {"type": "thinking", "thinking": thinking, "signature": turn.signature})
    if turn.tool:
        call = {"id": turn.call_id, "name": turn.tool, "input": turn.input}
        blocks.append({"type": "tool_use", **call})
    return [{"role": "assistant", "content": blocks if len(blocks) > 1 else text}]


def _responses_turn(turn: Turn, text: str, _: str) -> list[Json]:
    items: list[Json] = [{"role": "assistant", "content": text}]
    if turn.signature:
        reasoning = {"id": turn.reasoning_id, "summary": [], "encrypted_content": turn.signature}
        items.insert(0, {"type": "reasoning", **reasoning})
    if turn.tool:
        call = {"call_id": turn.call_id, "name": turn.tool, "arguments": json.dumps(turn.input)}
        items.append({"type": "function_call", **call})
    return items


def _completions_turn(turn: Turn, text: str, thinking: str) -> list[Json]:
    message: Json = {"role": "assistant", "content": text}
    if thinking:
        message["reasoning_content"] = thinking
    if turn.tool:
        function = {"name": turn.tool, "arguments": json.dumps(turn.input)}
        message["tool_calls"] = [{"id": turn.call_id, "type": "function", "function": function}]
    return [message]


def _ollama_turn(turn: Turn, text: str, thinking: str) -> list[Json]:
    message: Json = {"role": "assistant", "content": text, "thinking": thinking}
    if turn.tool:
        message["tool_calls"] = [{"function": {"name": turn.tool, "arguments": turn.input}}]
    return [message]


def _gemini_turn(turn: Turn, text: str, _: str) -> list[Json]:
    parts: list[Json] = [{"text": text}]
    if turn.tool:
        call = {"name": turn.tool, "args": turn.input}
        signature = b64decode(turn.signature) or None
        parts.append({"function_call": call, "thought_signature": signature})
    return [{"role": "model", "parts": parts}]


def _converse_turn(turn: Turn, text: str, thinking: str) -> list[Json]:
    blocks: list[Json] = [{"text": text}]
    if turn.signature:
        reasoning = {"reasoningText": {"text": thinking, "signature": turn.signature}}
        blocks.insert(0, {"reasoningContent": reasoning})
    if turn.tool:
        call = {"toolUseId": turn.call_id, "name": turn.tool, "input": turn.input}
        blocks.append({"toolUse": call})
    return [{"role": "assistant", "content": blocks}]

"""The official clients' raw events, gathered by hand, which costs less than their accumulators."""

from base64 import b64encode
from typing import Any

from .wire import Turn


async def read_anthropic(stream: Any) -> Turn:
    """Read Messages events."""
    turn = Turn()
    async for event in stream:
        if event.type == "content_block_delta":
            delta = event.delta
            if delta.type == "text_delta":
                turn.text.append(delta.text)
            elif delta.type == "input_json_delta":
                turn.arguments.append(delta.partial_json)
            elif delta.type == "thinking_delta":
                turn.thinking.append(delta.thinking)
            else:
                turn.signature = delta.signature
        elif event.type == "content_block_start" and event.content_block.type == "tool_use":
            turn.tool, turn.call_id = event.content_block.name, event.content_block.id
    return turn


async def read_responses(stream: Any) -> Turn:
    """Read Responses events."""
    turn = Turn()
    async for event in stream:
        if event.type == "response.output_text.delta":
            turn.text.append(event.delta)
        elif event.type == "response.function_call_arguments.delta":
            turn.arguments.append(event.delta)
        elif event.type == "response.output_item.done":
            item = event.item
            if item.type == "function_call":
                turn.tool, turn.call_id = item.name, item.call_id
            elif item.type == "reasoning":
                turn.reasoning_id, turn.signature = item.id, item.encrypted_content
    return turn


async def read_completions(stream: Any) -> Turn:
    """Read Chat Completions chunks."""
    turn = Turn()
    async for chunk in stream:
        for choice in chunk.choices:
            delta = choice.delta
            if delta.content:
                turn.text.append(delta.content)
            elif delta.tool_calls:
                call = delta.tool_calls[0]
                turn.arguments.append(call.function.arguments)
                if call.id:
                    turn.tool, turn.call_id = call.function.name, call.id
            elif thinking := getattr(delta, "reasoning_content", None):
                turn.thinking.append(thinking)
    return turn


async def read_ollama(stream: Any) -> Turn:
    """Read Ollama's lines."""
    turn = Turn()
    async for line in stream:
        message = line.message
        if message.content:
            turn.text.append(message.content)
        elif message.thinking:
            turn.thinking.append(message.thinking)
        elif message.tool_calls:
            function = message.tool_calls[0].function
            turn.tool, turn.input = function.name, function.arguments
    return turn


async def read_gemini(stream: Any) -> Turn:
    """Read Gemini's chunks."""
    turn = Turn()
    async for chunk in stream:
        for part in chunk.candidates[0].content.parts:
            if part.text:
                (turn.thinking if part.thought else turn.text).append(part.text)
            elif part.function_call:
                turn.tool, turn.input = part.function_call.name, part.function_call.args
                turn.signature = b64encode(part.thought_signature or b"").decode()
    return turn


def read_converse(response: Any) -> Turn:
    """Read Converse events. boto3 has no asynchronous interface."""
    turn = Turn()
    for event in response["stream"]:
        if change := event.get("contentBlockDelta"):
            delta = change["delta"]
            if "text" in delta:
                turn.text.append(delta["text"])
            elif "toolUse" in delta:
                turn.arguments.append(delta["toolUse"]["input"])
            else:
                turn.thinking.append(delta["reasoningContent"].get("text", ""))
                turn.signature = delta["reasoningContent"].get("signature", "")
        elif start := event.get("contentBlockStart"):
            call = start["start"]["toolUse"]
            turn.tool, turn.call_id = call["name"], call["toolUseId"]
    return turn

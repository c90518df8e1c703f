"""Histories as OpenAI's Chat messages, the form that most other tools read."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from mycomodel._util import json_text
from mycomodel.content import Content, Document, Image, Text, Thinking
from mycomodel.history.validation import (
    checked_source,
    each_message,
    encode_input,
    fault_at,
    unanswered,
)
from mycomodel.messages import AssistantMessage, Message, ToolResult, ToolResults

_Json = dict[str, Any]
_AUDIO_FORMATS = {"audio/wav": "wav", "audio/mpeg": "mp3"}


def to_openai(history: Iterable[Message], system_prompt: str = "") -> list[_Json]:
    """The history as the `messages` of a Chat request, in plain JSON values.

    Chat has no place for reasoning and citations, so they are left out: to store a history, use
    `to_builtins`. Media from a tool or the assistant moves to a user message after it.

    Raises:
        HistoryError: Calls and results do not pair up, or an input or a source is malformed.
            The last message may have calls that still await their results.
    """
    entries: list[_Json] = [{"role": "system", "content": system_prompt}] if system_prompt else []
    ids = (f"call_{serial}" for serial in count())
    waiting: list[str] = []
    relocated: list[_Json] = []
    for index, message in each_message(history):
        if isinstance(message, ToolResults):
            if len(results := message.tool_use_results) != len(waiting):
                fault = f"holds {len(results)} tool result(s) for {len(waiting)} call(s)"
                raise fault_at(index, fault)
            for call_id, result in zip(waiting, results, strict=True):
                parts = _parts(result.content, index)
                entries.append(_tool_message(call_id, result, parts))
                relocated += _labelled_media(f"Attached to the result of call {call_id}:", parts)
            waiting = []
        elif waiting:
            raise unanswered(index - 1, len(waiting))
        elif isinstance(message, AssistantMessage):
            waiting = [next(ids) for _ in message.tool_uses]
            parts = _parts(message.content, index)
            entries.append(_assistant_message(message, index, waiting, parts))
            relocated += _labelled_media("You produced this:", parts)
        else:
            parts = _parts(message.content, index)
            is_one_string = len(parts) == len(texts := _texts(parts)) <= 1
            entries.append({"role": "user", "content": "".join(texts) if is_one_string else parts})
        if relocated and not waiting:
            entries.append({"role": "user", "content": relocated})
            relocated = []
    if relocated:
        entries.insert(-1, {"role": "user", "content": relocated})  # Results must follow the calls.
    # This mends lone surrogates, which other clients cannot encode. Going entry by entry
    # spares the garbage collector a second copy of the whole history.
    for place, entry in enumerate(entries):
        entries[place] = json_text.decode(json_text.encode(entry))
    return entries


def _assistant_message(
    message: AssistantMessage, index: int, ids: Sequence[str], parts: Sequence[_Json]
) -> _Json:
    text = "".join(_texts(parts))
    calls = [
        {
            "id": call_id,
            "type": "function",
            "function": {"name": call.name, "arguments": encode_input(call, index).decode()},
        }
        for call_id, call in zip(ids, message.tool_uses, strict=True)
    ]
    if calls:
        return {"role": "assistant", "content": text or None, "tool_calls": calls}
    return {"role": "assistant", "content": text}


def _tool_message(call_id: str, result: ToolResult, parts: Sequence[_Json]) -> _Json:
    text = "\n\n".join(_texts(parts))
    if result.is_error:
        text = f"Error: {text}" if text else "Error"
    return {"role": "tool", "tool_call_id": call_id, "content": text}


def _parts(content: Iterable[Content], index: int) -> list[_Json]:
    return [
        _text_part(block.text) if isinstance(block, Text) else _media_part(block, index)
        for block in content
        if not isinstance(block, Thinking)
    ]


def _media_part(block: Image | Document, index: int) -> _Json:
    source = checked_source(block, index)
    if isinstance(block, Image):
        return {"type": "image_url", "image_url": {"url": source.as_url()}}
    if source.url or source.text is not None:  # Chat's files are neither links nor text.
        return _text_part(f"{block.name or 'Document'}:\n\n{source.url or source.text}")
    if audio_format := _AUDIO_FORMATS.get(source.media_type):
        audio = {"data": source.base64, "format": audio_format}
        return {"type": "input_audio", "input_audio": audio}
    name = block.name or "document." + source.media_type.partition("/")[2]
    return {"type": "file", "file": {"filename": name, "file_data": source.as_url()}}


def _text_part(text: str) -> _Json:
    return {"type": "text", "text": text}


def _texts(parts: Sequence[_Json]) -> list[str]:
    return [part["text"] for part in parts if part["type"] == "text"]


def _labelled_media(label: str, parts: Sequence[_Json]) -> list[_Json]:
    media = [part for part in parts if part["type"] != "text"]
    return [_text_part(label), *media] if media else []

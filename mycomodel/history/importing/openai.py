"""OpenAI's lists: Chat messages and Responses items. A plain message is both, so one reads both."""

from collections.abc import Iterable
from typing import Any

from mycomodel._util.media import Source
from mycomodel.content import Citation, Content, Document, Image, Text, Thinking
from mycomodel.errors import HistoryError
from mycomodel.history.importing.anthropic import thinking_of
from mycomodel.history.importing.builder import (
    Builder,
    Entry,
    ImportedHistory,
    no_neutral_form,
    parts_of,
)

_WITHHELD = Thinking("", redacted=True)
_REASONING_TEXT_FIELDS = ("reasoning_content", "reasoning", "reasoning_text", "thinking")
_SAYING_FIELDS = (
    *("refusal", "tool_calls", "function_call", "reasoning_details", "thinking_blocks"),
    *_REASONING_TEXT_FIELDS,
)
_MESSAGE_FIELDS = ("content", "images", "name")
_FIELDS_OF_ROLE = {
    "assistant": (*_MESSAGE_FIELDS, *_SAYING_FIELDS, "annotations"),
    "tool": (*_MESSAGE_FIELDS, "tool_call_id", "is_error"),
}
_CALL_FIELDS = ("name", "call_id", "arguments", "input", "parsed_arguments")
_AUDIO_TYPES = {"mp3": "mpeg"}
_PROVIDER_RUN = frozenset(
    {"web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call"}
    | {"mcp_call", "mcp_list_tools", "tool_search_call", "tool_search_output"}
)


def from_openai(messages: str | Iterable[Any], instructions: str | None = None) -> ImportedHistory:
    """Import Chat `messages`, or the `input` and `instructions` of a Responses request.

    Entries are dicts or SDK objects. Results are paired with calls by id. System and developer
    messages are joined into the system prompt. Built-in tools' items and files that the provider
    holds become labelled text, and are listed in `notes`.

    Raises:
        HistoryError: An entry cannot be imported, or a call and its result do not pair up.
            `message_index` is the place in the list that was given.
    """
    if not isinstance(instructions, str | None):
        raise HistoryError(f"instructions is a {type(instructions).__name__}, not a string")
    builder = Builder()
    builder.system([Text(instructions or "")])
    after_chat_message = False

    def read(builder: Builder, entry: Entry) -> None:
        # The items of a response make one turn, but each Chat message is a turn of its own.
        nonlocal after_chat_message
        is_chat_message = entry.get("type") is None
        if is_chat_message and after_chat_message:
            builder.end_turn()
        after_chat_message = is_chat_message
        _read_item(builder, entry)

    if isinstance(messages, str):
        messages = [{"role": "user", "content": messages}]
    return builder.build(messages, read)


def _read_item(builder: Builder, item: Entry) -> None:
    match kind := item.get("type"):
        case None | "message":
            _read_message(builder, item)
        case "function_call" | "custom_tool_call":
            _read_call(builder, item["call_id"], item)
        case "function_call_output" | "custom_tool_call_output":
            builder.result(item["call_id"], _content_of(builder, item["output"]))
        case "reasoning":
            parts = [*parts_of(item.get("summary")), *parts_of(item.get("content"))]
            texts = dict.fromkeys(part["text"] for part in parts)
            known = ("summary", "content", "encrypted_content")
            builder.check_fields(item, known, bool(parts), is_empty=False)
            builder.assistant(_visible([*map(Thinking, texts)]) or [_WITHHELD])
        case "image_generation_call" if item.get("result"):
            builder.assistant([Image(item["result"])])
        case "additional_tools":
            builder.user([builder.stand_in(item)])
        case _ if kind in _PROVIDER_RUN:
            builder.assistant([builder.stand_in(item)])
        case _:
            raise no_neutral_form(kind)


def _read_message(builder: Builder, message: Entry) -> None:
    role, content = message["role"], _content_of(builder, message.get("content"))
    if message.get("audio"):
        raise no_neutral_form("audio")
    for image in message.get("images") or ():
        content.append(_block_of(builder, image) if isinstance(image, dict) else Image(image))
    says_more = role == "assistant" and any(map(message.get, _SAYING_FIELDS))
    known = _FIELDS_OF_ROLE.get(role, _MESSAGE_FIELDS)
    builder.check_fields(message, known, bool(content), is_empty=not content and not says_more)
    if role in ("tool", "function"):
        call_id = message["tool_call_id" if role == "tool" else "name"]
        builder.result(call_id, content, bool(message.get("is_error")))
        return
    if name := message.get("name"):
        content.insert(0, builder.stand_in({"type": "speaker", "name": name}))
    match role:
        case "system" | "developer":
            builder.system(content)
        case "user":
            builder.user(content)
        case "assistant":
            _read_assistant(builder, message, content)
        case _:
            raise ValueError(f"the role {role!r} is unknown")


def _read_assistant(builder: Builder, message: Entry, content: list[Content]) -> None:
    if content and isinstance(last := content[-1], Text) and message.get("annotations"):
        content[-1] = Text(last.text, _citations_of(message))
    if refusal := message.get("refusal"):
        content.append(Text(refusal))
    builder.assistant([*_reasoning_of(message), *content])
    for call in message.get("tool_calls") or ():
        _read_call(builder, call.get("id"), call.get("custom") or call["function"])
    if call := message.get("function_call"):  # From before calls had ids.
        _read_call(builder, call["name"], call)


def _read_call(builder: Builder, call_id: object, call: Entry) -> None:
    has_input = "input" in call or "arguments" in call
    builder.check_fields(call, _CALL_FIELDS, has_input, is_empty=not has_input)
    if "input" in call:
        builder.note(f"the free text given to {call['name']!r} was put under the key 'input'")
        builder.call(call_id, call["name"], {"input": call["input"]})
    else:
        is_cut = call.get("status") in ("in_progress", "incomplete")
        builder.call(call_id, call["name"], call.get("arguments"), is_cut)


def _reasoning_of(message: Entry) -> list[Content]:
    """Servers and gateways have several fields for it, and often fill more than one."""
    details = message.get("reasoning_details") or ()
    blocks = [thinking_of(block) for block in message.get("thinking_blocks") or ()]
    blocks += [Thinking(detail.get("text") or detail.get("summary") or "") for detail in details]
    for field in _REASONING_TEXT_FIELDS:
        text, known = message.get(field) or "", "".join(block.text for block in blocks)
        if "".join(text.split()) not in "".join(known.split()):
            blocks.append(Thinking(text))
    return _visible(blocks) or ([_WITHHELD] if blocks else [])


def _visible(blocks: list[Thinking]) -> list[Content]:
    return [block for block in blocks if block.text or block.redacted]


def _content_of(builder: Builder, content: object) -> list[Content]:
    return [_block_of(builder, part) for part in parts_of(content)]


def _block_of(builder: Builder, part: Entry) -> Content:
    match kind := part["type"]:
        case "text" | "input_text" | "output_text":
            return Text(part["text"], _citations_of(part))
        case "refusal":
            return Text(part["refusal"])
        case "thinking" | "redacted_thinking":
            return thinking_of(part)
        case "reasoning":  # As Databricks gives it.
            summary = "".join(piece["text"] for piece in parts_of(part.get("summary")))
            return Thinking(summary or part.get("text") or "")
        case "image_url" | "input_image":
            if url := part.get("image_url"):
                return Image(url["url"] if isinstance(url, dict) else url)
            return builder.stand_in(part)
        case "input_audio" if audio := part.get("input_audio"):
            subtype = _AUDIO_TYPES.get(audio["format"], audio["format"])
            return Document(Source("audio/" + subtype, audio["data"]).as_url())
        case "file" | "input_file":
            file = part.get("file") or part
            if source := file.get("file_data") or file.get("file_url"):
                return Document(source, file.get("filename"))
            return builder.stand_in(part)
    raise no_neutral_form(kind)


def _citations_of(owner: Entry) -> list[Citation]:
    # Chat nests the fields under the name of the type.
    sources = (note.get(note.get("type")) or note for note in owner.get("annotations") or ())
    return [
        Citation(
            url=source.get("url"),
            title=source.get("title") or source.get("filename"),
            start_index=source.get("start_index"),
            end_index=source.get("end_index"),
            file_id=source.get("file_id"),
        )
        for source in sources
    ]

"""Anthropic's message lists."""

from collections.abc import Iterable
from typing import Any

from mycomodel._util import media
from mycomodel.content import Citation, Content, Document, Image, Text, Thinking
from mycomodel.errors import HistoryError
from mycomodel.history.importing.builder import (
    Builder,
    Entry,
    ImportedHistory,
    no_neutral_form,
    parts_of,
    plain,
)

_KEPT_AS_TEXT = (
    "_tool_use",
    "_tool_result",
    "search_result",
    "container_upload",
    "tool_reference",
)


def from_anthropic(
    messages: Iterable[Any], system: str | Iterable[Any] | None = None
) -> ImportedHistory:
    """Import the `messages` and `system` of a Messages request, as dicts or SDK objects.

    Results are paired with calls by id. Server tools' blocks and files that the provider holds
    become labelled text, and are listed in `notes`.

    Raises:
        HistoryError: A message cannot be imported, or a call and its result do not pair up.
            `message_index` is the place in the list that was given.
    """
    builder = Builder()
    try:
        builder.system([Text(part["text"]) for part in parts_of(plain(system))])
    except (KeyError, TypeError, ValueError):
        raise HistoryError("system is neither a string nor a list of text blocks") from None
    return builder.build(messages, _read_message)


def _read_message(builder: Builder, message: Entry) -> None:
    if message.get("tool_calls") or message.get("role") not in ("user", "assistant", "system"):
        raise ValueError("it is not in Anthropic's form (from_openai takes OpenAI's)")
    role, blocks = message["role"], parts_of(message["content"])
    builder.check_fields(message, ("content",), bool(blocks), is_empty=not blocks)
    content: list[Content] = []
    for block in blocks:
        if role == "assistant" and block["type"] == "tool_use":
            builder.call(block["id"], block["name"], block["input"])
        elif role == "user" and block["type"] == "tool_result":
            answer = _content_of(builder, block.get("content"))
            known = ("content", "tool_use_id", "is_error")
            builder.check_fields(block, known, bool(answer), is_empty=not answer)
            builder.result(block["tool_use_id"], answer, bool(block.get("is_error")))
        else:
            content += _blocks_of(builder, block)
    if role == "system":
        builder.system(content)
    elif role == "assistant":
        builder.assistant(content)
        builder.end_turn()
    elif content or not blocks:
        builder.user(content)


def _content_of(builder: Builder, content: object) -> list[Content]:
    return [block for part in parts_of(content) for block in _blocks_of(builder, part)]


def _blocks_of(builder: Builder, block: Entry) -> list[Content]:
    match kind := block["type"]:
        case "text":
            return [Text(block["text"], map(_citation_of, block.get("citations") or ()))]
        case "thinking" | "redacted_thinking":
            return [thinking_of(block)]
        case "image" | "document" if block["source"]["type"] == "file":
            return [builder.stand_in(block)]
        case "image":
            return [Image(_source_of(block["source"]))]
        case "document":
            return _document_of(builder, block)
    if kind.endswith(_KEPT_AS_TEXT):
        return [builder.stand_in(block)]
    raise no_neutral_form(kind)


def thinking_of(block: Entry) -> Thinking:
    """A `thinking` or `redacted_thinking` block, which gateways also put in Chat messages."""
    if block["type"] == "redacted_thinking":
        return Thinking("", redacted=True)
    return Thinking("".join(part["text"] for part in parts_of(block["thinking"])))


def _document_of(builder: Builder, block: Entry) -> list[Content]:
    source, title, context = block["source"], block.get("title"), block.get("context")
    if source["type"] == "content":
        builder.note("a document that is made of blocks was kept as those blocks")
        labels = [Text(text) for text in (title, context) if text]
        return [*labels, *_content_of(builder, source["content"])]
    document = Document(_source_of(source), title)
    return [document, Text(context)] if context else [document]


def _source_of(source: Entry) -> str:
    match source["type"]:
        case "url":
            url: str = source["url"]
            return url
        case "base64":
            if not isinstance(source["data"], str):
                raise ValueError("the data of a source is not a base64 string")
            return media.Source(source["media_type"], source["data"]).as_url()
        case "text":
            return media.data_url(source["data"].encode(errors="replace"), "text/plain")
    raise no_neutral_form(source["type"])


def _citation_of(citation: Entry) -> Citation:
    return Citation(
        url=citation.get("url") or citation.get("source"),
        title=citation.get("title") or citation.get("document_title"),
        cited_text=citation.get("cited_text"),
        document_index=citation.get("document_index"),
        file_id=citation.get("file_id"),
    )

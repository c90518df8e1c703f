"""Which images and documents may be sent, and what stands in for the others."""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

from mycomodel._util.media import IMAGE_TYPES, Source
from mycomodel.content import Content, Document, Image, Text, Thinking
from mycomodel.errors import GenerateError, RequestTooLargeError
from mycomodel.history.validation import checked_source
from mycomodel.protocols.encoding.options import Call

log = logging.getLogger("mycomodel")


class Media(NamedTuple):
    """An image, or a document with its name, that the endpoint can read."""

    source: Source
    is_image: bool
    name: str | None = None

    @property
    def filename(self) -> str:
        return self.name or "document.pdf"


Admitted = str | Media
"""A block that is ready to be written: text, or media."""


def admit(
    content: Sequence[Content],
    index: int,
    call: Call,
    takes_document: Callable[[Source], bool],
    is_question: bool = False,
) -> list[Admitted]:
    """The blocks of message `index` as they can be sent. Reasoning never goes as text.

    Media that the endpoint cannot read fails the call if it `is_question`, the message being
    answered now. Elsewhere a note stands in, so that an old image never wedges a conversation.
    """
    admitted: list[Admitted] = []
    for block in content:
        if isinstance(block, Text):
            admitted.append(block.text)
        elif not isinstance(block, Thinking):
            admitted.append(_admit_media(block, index, call, takes_document, is_question))
    return admitted


def _admit_media(
    block: Image | Document,
    index: int,
    call: Call,
    takes_document: Callable[[Source], bool],
    is_question: bool,
) -> Admitted:
    source = checked_source(block, index)
    if isinstance(block, Image):
        if call.dialect.reads_images and source.media_type in IMAGE_TYPES:
            _check_size(source, index, call.spec.max_image_base64_bytes)
            return Media(source, is_image=True)
    elif source.text is not None:  # Every protocol takes text, and few take text files.
        return f"{block.name or 'Document'}:\n\n{source.text}"
    elif call.dialect.reads_documents and takes_document(source):
        return Media(source, is_image=False, name=block.name)
    kind = type(block).__name__.lower()
    form = "given by URL" if source.url else f"of type {source.media_type}"
    if is_question:
        raise GenerateError(
            f"message {index}: this model takes no {kind} {form} over {call.spec.protocol}",
            message_index=index,
        )
    log.warning("%s: a note stands in for the %s in message %d", call.spec.key, kind, index)
    return f"[{kind.title()} left out, since it cannot be shown here: {source.url or form}]"


def _check_size(image: Source, index: int, limit: int) -> None:
    if len(image.base64) > limit:
        raise RequestTooLargeError(
            f"message {index} holds an image with {len(image.base64):,} bytes of base64;"
            f" max_image_base64_bytes is {limit:,}",
            message_index=index,
        )


def joined(blocks: Sequence[Admitted]) -> str | None:
    """The blocks as one string, which every server takes; `None` if there is media."""
    try:
        return "\n\n".join(blocks)  # type: ignore[arg-type]
    except TypeError:
        return None

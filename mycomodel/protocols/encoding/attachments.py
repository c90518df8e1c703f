"""Which images and documents may be sent, and what stands in for the others."""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

from mycomodel._util.media import IMAGE_TYPES, Source
from mycomodel.content import Content, Document, Image, Text, Thinking
from mycomodel.errors import GenerateError, HistoryError, RequestTooLargeError
from mycomodel.history.validation import checked_source
from mycomodel.protocols.encoding.options import ResolvedOptions

log = logging.getLogger("mycomodel")


class Media(NamedTuple):
    """An image, or a document with its name, that the endpoint can read."""

    source: Source
    is_image: bool
    name: str | None = None

    @property
    def filename(self) -> str:
        return self.name or "document.pdf"


Prepared = str | Media
"""A block that is ready to be written: text, or media."""


def is_common_image(source: Source, _: ResolvedOptions) -> bool:
    """Whether it is PNG, JPEG, GIF or WebP. A URL counts as one."""
    return source.media_type in IMAGE_TYPES


def prepare_content(
    content: Sequence[Content],
    index: int,
    options: ResolvedOptions,
    takes_document: Callable[[Source, ResolvedOptions], bool],
    is_required: bool = False,
    takes_image: Callable[[Source, ResolvedOptions], bool] = is_common_image,
) -> list[Prepared]:
    """The blocks of message `index` as they can be sent. Reasoning never goes as text.

    Media that is damaged, or that the endpoint cannot read, fails the call if it `is_required`.
    Otherwise a note stands in, so that an old image never stops a conversation.
    """
    prepared: list[Prepared] = []
    for block in content:
        if isinstance(block, Text):
            prepared.append(block.text)
        elif not isinstance(block, Thinking):
            takes = takes_image if isinstance(block, Image) else takes_document
            prepared.append(_prepare_media(block, index, options, takes, is_required))
    return prepared


def _prepare_media(
    block: Image | Document,
    index: int,
    options: ResolvedOptions,
    takes: Callable[[Source, ResolvedOptions], bool],
    is_required: bool,
) -> Prepared:
    try:
        source = checked_source(block, index)
    except HistoryError as error:
        if is_required:
            raise
        log.warning("%s: a note stands in, since %s", options.spec.key, error)
        return f"[{type(block).__name__} left out, since its data cannot be read]"
    if isinstance(block, Image):
        if options.dialect.reads_images and takes(source, options):
            _check_size(source, index, options.spec.max_image_base64_bytes)
            return Media(source, is_image=True)
    elif source.text is not None:  # Every protocol takes text, and few take text files.
        return f"{block.name or 'Document'}:\n\n{source.text}"
    elif options.dialect.reads_documents and takes(source, options):
        return Media(source, is_image=False, name=block.name)
    kind = type(block).__name__.lower()
    form = "given by URL" if source.url else f"of type {source.media_type}"
    if is_required:
        raise GenerateError(
            f"message {index}: this model takes no {kind} {form} over {options.spec.protocol};"
            " leave it out, or use a model that reads it",
            message_index=index,
        )
    log.warning("%s: a note stands in for the %s in message %d", options.spec.key, kind, index)
    return f"[{kind.title()} left out, since it cannot be shown here: {source.url or form}]"


def _check_size(image: Source, index: int, limit: int) -> None:
    if len(image.base64) > limit:
        raise RequestTooLargeError(
            f"message {index} holds an image with {len(image.base64):,} bytes of base64;"
            f" max_image_base64_bytes is {limit:,}",
            message_index=index,
        )


def join_text(blocks: Sequence[Prepared]) -> str | None:
    """The blocks as one string, which every server takes; `None` if there is media."""
    try:
        return "\n\n".join(blocks)  # type: ignore[arg-type]
    except TypeError:
        return None


def is_blank(block: Prepared) -> bool:
    return isinstance(block, str) and (not block or block.isspace())


def mark_as_error(blocks: list[Prepared]) -> list[Prepared]:
    """A failed result's content, for the protocols that have no error flag."""
    if blocks and isinstance(blocks[0], str):
        return ["Error: " + blocks[0], *blocks[1:]]
    return ["Error", *blocks]


def label_relocated_media(call_id: str, blocks: Sequence[Prepared]) -> list[Prepared]:
    """The media that a result cannot hold, for the user turn after it."""
    media = [block for block in blocks if not isinstance(block, str)]
    return [f"Attached to the result of call {call_id}:", *media] if media else []

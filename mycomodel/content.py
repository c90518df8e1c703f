"""The blocks that messages and tool results are made of."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

from msgspec import Struct

from mycomodel._util import media
from mycomodel._util.type_checks import require, require_each


class Value(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The base of everything that a history holds. Its field names are the stored format."""


class Citation(Value, kw_only=True, frozen=True):
    """The source of a `Text`. Providers fill different fields.

    `start_index` and `end_index` give the span of the `Text` that the source supports; without
    them it supports the whole block. `cited_text` is quoted from the source.
    """

    url: str | None = None
    title: str | None = None
    cited_text: str | None = None
    start_index: int | None = None
    end_index: int | None = None
    document_index: int | None = None
    file_id: str | None = None

    def __post_init__(self) -> None:
        for field in self.__struct_fields__:
            require(self, field, (int if field.endswith("index") else str) | None)


class Text(Value, frozen=True, tag="text"):
    """Text, with the sources that the provider cited for it."""

    text: str
    citations: tuple[Citation, ...] = ()

    if TYPE_CHECKING:

        def __init__(self, text: str, citations: Iterable[Citation] = ()) -> None: ...

    def __post_init__(self) -> None:
        require(self, "text", str)
        if self.citations != ():
            require_each(self, "citations", Citation)


class Thinking(Value, frozen=True, tag="thinking"):
    """A model's reasoning, for display. It is `redacted` if the provider withheld the text."""

    text: str
    redacted: bool = False

    def __post_init__(self) -> None:
        require(self, "text", str)
        require(self, "redacted", bool)


class Image(Value, frozen=True, tag="image"):
    """An image: a URL, a typed data URL, or raw base64 (PNG unless its first bytes disagree)."""

    source: str

    def __post_init__(self) -> None:
        require(self, "source", str)

    @classmethod
    def from_bytes(cls, data: bytes, media_type: str | None = None) -> Self:
        """An image from a file's content. Raises `ValueError` if its type cannot be told."""
        media_type = media_type or media.sniff(data)
        if not media_type or not media_type.startswith("image/"):
            raise ValueError("the data is not a PNG, JPEG, GIF, WebP or other known image")
        return cls(media.data_url(data, media_type))

    @classmethod
    def from_file(cls, path: str | os.PathLike[str], media_type: str | None = None) -> Self:
        """Read an image now. Its type comes from its content, whatever the file is called."""
        with open(path, "rb") as file:
            return cls.from_bytes(file.read(), media_type)


class Document(Value, frozen=True, tag="document"):
    """A document, a sound or a video: a URL, a typed data URL, or raw base64.

    Raw base64 is a PDF unless its first bytes disagree.
    """

    source: str
    name: str | None = None

    def __post_init__(self) -> None:
        require(self, "source", str)
        require(self, "name", str | None)

    @classmethod
    def from_bytes(
        cls, data: bytes, name: str | None = None, media_type: str | None = None
    ) -> Self:
        """A document from a file's content. All but PDF, audio and video need a `media_type`."""
        if not media_type and (sniffed := media.sniff(data)) and media.is_recording(sniffed):
            media_type = sniffed
        if not media_type and b"%PDF" not in data[:1024]:
            raise ValueError(
                "the data is not a PDF, a sound or a video; give its media_type, such as"
                " 'text/plain', or use Image"
            )
        if media_type and media_type.startswith("text/"):
            data.decode()  # Text is sent as text, so it must be UTF-8; say so now.
        return cls(media.data_url(data, media_type or media.PDF), name)

    @classmethod
    def from_file(
        cls, path: str | os.PathLike[str], name: str | None = None, media_type: str | None = None
    ) -> Self:
        """Read a document now. It is named after the file unless `name` is given."""
        with open(path, "rb") as file:
            return cls.from_bytes(file.read(), name or os.path.basename(path), media_type)


Content = Text | Image | Thinking | Document
"""One block of a message or of a tool result."""


def answer_content(content: Iterable[Content]) -> list[Text | Image]:
    """The blocks that make up an answer: text and images, in order."""
    return [block for block in content if isinstance(block, Text | Image)]


def source_of(block: Image | Document) -> media.Source:
    """Raises `ValueError` if the block's source is malformed."""
    return media.parse_source(block.source, media.PNG if isinstance(block, Image) else media.PDF)

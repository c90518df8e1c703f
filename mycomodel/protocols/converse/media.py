"""Media: its forms, the names of documents, and how much a request may hold."""

import logging
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from mycomodel._util.media import PDF, Source
from mycomodel.errors import RequestTooLargeError
from mycomodel.protocols.converse.models import family
from mycomodel.protocols.encoding.attachments import Media, Prepared
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.protocols.encoding.turns import Turn, UserTurn
from mycomodel_wire import converse as wire

log = logging.getLogger("mycomodel")

_MOST = {"image": 20, "document": 5}
_LONGEST_NAME = 190  # Of 200, which leaves room for a number.
_OFFICE = "application/vnd.openxmlformats-officedocument"
_FORMATS = {
    **{f"image/{name}": name for name in ("png", "jpeg", "gif", "webp")},
    PDF: "pdf",
    "application/msword": "doc",
    f"{_OFFICE}.wordprocessingml.document": "docx",
    "application/vnd.ms-excel": "xls",
    f"{_OFFICE}.spreadsheetml.sheet": "xlsx",
    **{f"video/{name}": name for name in ("mp4", "webm", "mpeg")},
    "video/quicktime": "mov",
    "video/x-matroska": "mkv",
    **{f"audio/{name}": name for name in ("wav", "aac", "flac", "ogg", "opus")},
    "audio/mpeg": "mp3",
    "audio/mp4": "m4a",
}
"""Converse's name for each media type, which is also the usual extension."""
_TYPE_OF_EXTENSION = {v: k for k, v in _FORMATS.items()} | {"jpg": "image/jpeg"}


class Fitted(NamedTuple):
    turns: Sequence[Turn]
    settled_from: int = 0
    """The assistant turns before this place were made with media that is now left out."""


def kind_of(media: Media) -> str:
    return _kind(_media_type(media.source))


def takes_image(source: Source, options: ResolvedOptions) -> bool:
    return _can_send(source, options) and _kind(_media_type(source)) == "image"


def takes_document(source: Source, options: ResolvedOptions) -> bool:
    dialect = options.dialect
    reads = {"document": True, "audio": dialect.reads_audio, "video": dialect.reads_video}
    return _can_send(source, options) and reads.get(_kind(_media_type(source)), False)


def spell_block(block: Prepared) -> wire.Block:
    if isinstance(block, str):
        return wire.Block(text=block)
    url = block.source.url
    source = wire.Source(
        bytes=UNSET if url else block.source.base64,
        s3Location=wire.S3Location(uri=url) if url else UNSET,
    )
    format: Any = _FORMATS[_media_type(block.source)]
    match kind_of(block):
        case "image":
            return wire.Block(image=wire.Image(format=format, source=source))
        case "video":
            return wire.Block(video=wire.Video(format=format, source=source))
        case "audio":
            return wire.Block(audio=wire.Audio(format=format, source=source))
    return wire.Block(document=wire.Document(format=format, name=_name(block.name), source=source))


def spell_result_block(block: Prepared) -> wire.ResultBlock:
    if isinstance(block, str):
        return wire.ResultBlock(text=block)
    spelled = spell_block(block)
    return wire.ResultBlock(image=spelled.image, document=spelled.document)


def fit_media(turns: Sequence[Turn], options: ResolvedOptions) -> Fitted:
    """The turns with a note for the oldest media over the limits, and no document's name twice.

    They are returned as they are if nothing needs to change.
    """
    found = list(_media_in(turns))
    excess, settled_from = dict.fromkeys(_MOST, 0), 0
    for kind, most in _MOST.items():
        places = [place for place, media in found if kind_of(media) == kind]
        if len(places) > most:
            _require_room(turns[-1], kind)
            excess[kind], settled_from = len(places) - most, max(settled_from, places[-1])
            key = options.spec.key
            log.warning("%s: notes stand in for the %d oldest %ss", key, excess[kind], kind)
    if not any(excess.values()) and sum(kind_of(media) == "document" for _, media in found) < 2:
        return Fitted(turns)
    names: set[str] = set()

    def fit(block: Prepared) -> Prepared:
        if isinstance(block, str):
            return block
        if excess.get(kind := kind_of(block)):
            excess[kind] -= 1
            return f"[{kind.title()} left out, since a request holds {_MOST[kind]} at most]"
        if kind == "document":
            return block._replace(name=_unused(_name(block.name), names))
        return block

    fitted = [
        UserTurn(
            [replace(result, content=list(map(fit, result.content))) for result in turn.results],
            list(map(fit, turn.content)),
        )
        if type(turn) is UserTurn
        else turn
        for turn in turns
    ]
    return Fitted(fitted, settled_from)


def _media_in(turns: Sequence[Turn]) -> Iterator[tuple[int, Media]]:
    for place, turn in enumerate(turns):
        if type(turn) is UserTurn:
            for result in turn.results:
                for block in result.content:
                    if type(block) is Media:
                        yield place, block
            for block in turn.content:
                if type(block) is Media:
                    yield place, block


def _require_room(last: Turn, kind: str) -> None:
    """What the user has just sent is never left out."""
    content = last.content if type(last) is UserTurn else ()
    count = sum(type(block) is Media and kind_of(block) == kind for block in content)
    if count > _MOST[kind]:
        raise RequestTooLargeError(
            f"the last turn holds {count} {kind}s, and Converse takes {_MOST[kind]} in a request"
        )


def _can_send(source: Source, options: ResolvedOptions) -> bool:
    if source.url and not (source.url.startswith("s3://") and family(options).reads_s3):
        return False
    return _media_type(source) in _FORMATS


def _media_type(source: Source) -> str:
    if source.url:
        return _TYPE_OF_EXTENSION.get(source.url.rpartition(".")[2].lower(), "")
    return source.media_type


def _kind(media_type: str) -> str:
    return media_type.partition("/")[0].replace("application", "document")


def _name(name: str | None) -> str:
    """Only letters, digits, single spaces and `-()[]` are allowed."""
    words = re.findall(r"[A-Za-z0-9()\[\]-]+", name or "")
    return " ".join(words)[:200].rstrip() or "Document"


def _unused(name: str, used: set[str]) -> str:
    unique, number = name, 1
    while unique in used:
        number += 1
        unique = f"{name[:_LONGEST_NAME].rstrip()} ({number})"
    used.add(unique)
    return unique

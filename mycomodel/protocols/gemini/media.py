"""Images, PDFs, audio and video as parts. Gemini must always be told their type."""

import re

from mycomodel._util.media import IMAGE_TYPES, PDF, PNG, Source, is_recording
from mycomodel.protocols.encoding.attachments import Media, Prepared
from mycomodel_wire import gemini as wire

_IN_RESULTS = frozenset({PNG, "image/jpeg", "image/webp", PDF})
_YOUTUBE = r"(?i)https?://([\w-]+\.)?(youtube\.com|youtu\.be)/"
_BY_EXTENSION = (
    {name: f"image/{name}" for name in ("png", "jpeg", "webp", "gif", "heic", "heif")}
    | {name: f"audio/{name}" for name in ("wav", "aac", "aiff", "flac", "ogg")}
    | {name: f"video/{name}" for name in ("mp4", "mpeg", "webm")}
    | {name: f"text/{name}" for name in ("html", "csv")}
    | {"jpg": "image/jpeg", "mp3": "audio/mpeg", "m4a": "audio/mp4", "mov": "video/quicktime"}
    | {"mpg": "video/mpeg", "txt": "text/plain", "md": "text/plain", "pdf": PDF}
)


def takes_image(source: Source, _: object) -> bool:
    return source.media_type in IMAGE_TYPES or source.media_type in ("image/heic", "image/heif")


def takes_document(source: Source, _: object) -> bool:
    kind = source.media_type
    return bool(source.url) or kind == PDF or is_recording(kind)


def fits_in_result(media: Media) -> bool:
    return not media.source.url and media.source.media_type in _IN_RESULTS


def blob(source: Source) -> wire.Blob:
    return wire.Blob(mimeType=source.media_type, data=source.base64)


def part_of(block: Prepared) -> wire.Part:
    if isinstance(block, str):
        return wire.Text(text=block)
    if not block.source.url:
        return wire.Inline(inlineData=blob(block.source))
    return wire.File(fileData=wire.FileData(mimeType=_type_at_url(block), fileUri=block.source.url))


def _type_at_url(media: Media) -> str:
    """The URL of an uploaded file has no extension, so the document's name is asked first."""
    url = media.source.url
    if not media.is_image and re.match(_YOUTUBE, url):
        return "video/mp4"
    for name in (media.name or "", re.split("[?#]", url, maxsplit=1)[0]):
        _, dot, extension = name.lower().rpartition(".")
        if dot and extension in _BY_EXTENSION:
            return _BY_EXTENSION[extension]
    return media.source.media_type

"""What the first bytes of a file say that it is."""

import re

PDF = "application/pdf"
PNG = "image/png"
HEAD_BYTES = 384
"""As much of a file as `sniff` reads."""

_MARKUP = rb"(?i)(\xef\xbb\xbf)?\s*"
# The first match wins. Patterns are compiled when first tried, not at import.
_SIGNATURES = {
    rb"\x89PNG": PNG,
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8": "image/gif",
    rb"RIFF....WEBP": "image/webp",
    rb"%PDF": PDF,
    rb"....ftyp(avi[fs]|m[is]f1(....){1,4}avi[fs])": "image/avif",
    rb"....ftyphe(i[cxms]|v[cxms])": "image/heic",
    rb"....ftypm[is]f1": "image/heif",
    rb"BM.{0,15}\0": "image/bmp",
    rb"II[*+]\0|MM\0[*+]": "image/tiff",
    rb"\0\0\x01\0[^\0]\0": "image/vnd.microsoft.icon",
    rb"\xff\x0a|\0\0\0\x0cJXL ": "image/jxl",
    rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51": "image/jp2",
    rb"8BPS\0": "image/vnd.adobe.photoshop",
    rb"RIFF....WAVE": "audio/wav",
    rb"FORM....AIF[FC]": "audio/aiff",
    rb"ID3[\x02-\x04]|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]": "audio/mpeg",
    rb"\xff[\xf0\xf1\xf8\xf9]": "audio/aac",
    rb"fLaC": "audio/flac",
    rb"OggS\0.{23}\x80theora": "video/ogg",
    rb"OggS\0": "audio/ogg",
    rb"....ftypM4[AB] ": "audio/mp4",
    rb"....ftypqt  ": "video/quicktime",
    rb"....ftyp3g": "video/3gpp",
    rb"\0...ftyp": "video/mp4",
    rb"\x1a\x45\xdf\xa3.{0,40}webm": "video/webm",
    rb"\x1a\x45\xdf\xa3": "video/x-matroska",
    rb"RIFF....AVI ": "video/x-msvideo",
    rb"\0\0\x01[\xb3\xba]": "video/mpeg",
    rb"FLV\x01": "video/x-flv",
    rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11": "video/x-ms-wmv",
}
# Archives and text show what a file is not, but may be many things.
_CONTAINERS = {
    rb"PK\x03\x04": "application/zip",
    rb"\x1f\x8b\x08": "application/gzip",
    rb"\xd0\xcf\x11\xe0": "application/x-ole-storage",
    _MARKUP + rb"(<[?!](?!doctype html)[^>]*>\s*)*<(!doctype )?svg": "image/svg+xml",
    _MARKUP + rb"<(!doctype )?html": "text/html",
    _MARKUP + rb"<\?xml": "application/xml",
    rb'\s*\{\s*"': "application/json",
}


def sniff(data: bytes) -> str | None:
    """The type of an image, a PDF, a sound or a video."""
    return _first_match(_SIGNATURES, data)


def sniff_container(data: bytes) -> str | None:
    return _first_match(_CONTAINERS, data)


def _first_match(signatures: dict[bytes, str], data: bytes) -> str | None:
    head = data[:HEAD_BYTES]
    matches = (name for pattern, name in signatures.items() if re.match(pattern, head, re.DOTALL))
    return next(matches, None)

"""Media goes as what its bytes are, or does not go."""

import base64
import io
import json
import wave

import pytest

import mycomodel as myco
from mycomodel import AssistantMessage, Document, Image, ToolResult, ToolResults, UserMessage
from mycomodel.content import source_of
from mycomodel.history import repair, validate
from tests.support import ANTHROPIC, ASK, PROTOCOLS, codec, sent

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 600 + b"!!"
CALL = AssistantMessage([], [myco.ToolUse("look", {})])


def b64(data):
    return base64.b64encode(data).decode()


def later(block):
    """Histories in which the block is not news from the user."""
    yield [*ASK, CALL, ToolResults([ToolResult([block])])]
    yield [UserMessage([block]), AssistantMessage("Seen."), *ASK]


OTHER_TYPES = {
    "image/heic": b"\0\0\0\x18ftypheic\0\0\0\0mif1heic",
    "image/heif": b"\0\0\0\x18ftypmif1\0\0\0\0mif1heic",
    "image/avif": b"\0\0\0\x1cftypmif1\0\0\0\0mif1avifmiaf",
    "image/bmp": b"BM\x46\0\0\0\0\0\0\0\x36\0\0\0",
    "image/tiff": b"II*\0\x08\0\0\0",
    "image/svg+xml": b'<?xml version="1.0"?>\n<!-- A dot. -->\n<svg xmlns="">',
    "application/zip": b"PK\x03\x04",
    "text/html": b"<!DOCTYPE html><title>404</title>",
    "video/mp4": b"\0\0\0\x20ftypisom",
}


@pytest.mark.parametrize("media_type", OTHER_TYPES)
@pytest.mark.parametrize("header", ["", "data:image/png;base64,"])
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_another_type_never_goes_as_png(protocol, header, media_type):
    image = Image(header + b64(OTHER_TYPES[media_type] + bytes(30)))
    with pytest.raises(myco.GenerateError) as caught:
        codec(protocol).request([UserMessage([image]), *ASK])
    assert f"no image of type {media_type}" in str(caught.value)
    for messages in later(image):
        assert f"shown here: of type {media_type}" in json.dumps(sent(codec(protocol), messages))


DATA = b64(PNG)
UNREADABLE = [
    (DATA[:200] + "... [cut]", "follows the first 200 characters"),
    (DATA[:100_000] + "*" + DATA[100_001:], "follows the first 100,000 characters"),
    (DATA[:100_000] + "é" + DATA[100_001:], "damaged"),
    (DATA[:100_000] + " " + DATA[100_001:], "damaged"),
    (DATA + DATA, "damaged"),
    (DATA[:201], "cut short"),
    ("data:image/png;base64,", "empty"),
    ("", "from_file"),
    ("/home/ann/" + "holidays/" * 10 + "cat.png", "from_file"),
    ("holidays/" * 10 + "my_cat", "from_file"),
    ("/tmp/uploads/cat", "from_file"),
    ("C:\\photos\\cat.png", "from_file"),
]


@pytest.mark.parametrize(("source", "cause"), UNREADABLE, ids=range(len(UNREADABLE)))
@pytest.mark.parametrize("kind", [Image, Document])
def test_what_cannot_be_read_fails_when_new_and_is_a_note_later(kind, source, cause):
    new = [UserMessage([kind(source)])]
    with pytest.raises(myco.HistoryError, match=f"message 0 .*{cause}"):
        codec(ANTHROPIC).request(new)
    validate(repair(new))
    assert len(repair(new)[0].content[0].text) < 400
    for messages in later(kind(source)):
        assert b"left out, since its data cannot be read" in codec(ANTHROPIC).request(messages).body


@pytest.mark.parametrize(
    "spelled",
    [
        DATA,
        DATA.rstrip("="),
        f" {DATA} ",
        base64.urlsafe_b64encode(PNG).decode(),
        base64.encodebytes(PNG).decode().replace("\n", "\r\n"),
    ],
    ids=["standard", "unpadded", "spaces", "URL-safe", "wrapped"],
)
def test_every_spelling_of_base64_goes_as_the_standard_one(spelled):
    for source in (spelled, spelled, f"data:image/jpeg;base64,{spelled}"):
        assert source_of(Image(source)).as_url() == f"data:image/png;base64,{DATA}"


def wav():
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(100))
    return file.getvalue()


RECORDINGS = {
    "audio/wav": wav(),
    "audio/mpeg": b"\xff\xfb\x90\x64",
    "audio/flac": b"fLaC\0\0\0\x22",
    "audio/ogg": b"OggS\0\x02",
    "audio/mp4": b"\0\0\0\x20ftypM4A ",
    "video/mp4": b"\0\0\0\x18ftypmp42",
    "video/quicktime": b"\0\0\0\x14ftypqt  ",
    "video/webm": b"\x1a\x45\xdf\xa3\x9f\x42\x82\x84webm",
}


@pytest.mark.parametrize("media_type", RECORDINGS)
def test_a_document_holds_audio_and_video(media_type, tmp_path):
    data = RECORDINGS[media_type]
    (path := tmp_path / "a.bin").write_bytes(data)
    assert Document.from_file(path) == Document(f"data:{media_type};base64,{b64(data)}", "a.bin")
    assert source_of(Document(b64(data))).media_type == media_type
    with pytest.raises(myco.GenerateError, match=f"no document of type {media_type}"):
        codec(ANTHROPIC).request([UserMessage([Document.from_bytes(data)])])


@pytest.mark.parametrize(
    ("data", "declared"),
    [
        (RECORDINGS["video/webm"], "audio/webm"),
        (b"PK\x03\x04", "application/epub+zip"),
        (b"<svg/>", "text/plain"),
        (b"BMW,Volvo", "text/csv"),
    ],
)
def test_a_declared_type_that_fits_the_bytes_is_kept(data, declared):
    assert source_of(Document.from_bytes(data, media_type=declared)).media_type == declared

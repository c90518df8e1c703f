"""The floor: aiohttp and msgspec with no validation, no timeout and no events for the caller."""

import aiohttp
import msgspec

from .. import traffic
from ..jobs import ANTHROPIC, COMPLETIONS, RESPONSES, Job
from . import Call, wire


class _Delta(msgspec.Struct, gc=False):
    text: str = ""
    partial_json: str = ""


class _Anthropic(msgspec.Struct, gc=False):
    delta: _Delta | None = None


class _Responses(msgspec.Struct, gc=False):
    type: str
    delta: str = ""


class _Function(msgspec.Struct, gc=False):
    arguments: str


class _ToolCall(msgspec.Struct, gc=False):
    function: _Function


class _ChoiceDelta(msgspec.Struct, gc=False):
    content: str = ""
    tool_calls: tuple[_ToolCall, ...] = ()


class _Choice(msgspec.Struct, gc=False):
    delta: _ChoiceDelta


class _Chunk(msgspec.Struct, gc=False):
    choices: list[_Choice]


_decode_anthropic = msgspec.json.Decoder(_Anthropic).decode
_decode_responses = msgspec.json.Decoder(_Responses).decode
_decode_chunk = msgspec.json.Decoder(_Chunk).decode


def _read_anthropic(lines: list[bytes], text: list[str], arguments: list[str]) -> None:
    for line in lines:
        if line[:7] == b"data: {" and (delta := _decode_anthropic(line[6:]).delta):
            if delta.text:
                text.append(delta.text)
            elif delta.partial_json:
                arguments.append(delta.partial_json)


def _read_responses(lines: list[bytes], text: list[str], arguments: list[str]) -> None:
    for line in lines:
        if line[:7] == b"data: {" and (event := _decode_responses(line[6:])).delta:
            (text if event.type == "response.output_text.delta" else arguments).append(event.delta)


def _read_completions(lines: list[bytes], text: list[str], arguments: list[str]) -> None:
    for line in lines:
        if line[:7] == b"data: {":
            for choice in _decode_chunk(line[6:]).choices:
                text.append(choice.delta.content)
                for call in choice.delta.tool_calls:
                    arguments.append(call.function.arguments)


def _dumps(value: object) -> str:
    return msgspec.json.encode(value).decode()


def client(job: Job, url: str) -> Call:
    """Unlike the SDKs it builds the body on each call, as any neutral library must."""
    prompt = traffic.prompt(job.shape, job.size)
    session = aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        timeout=aiohttp.ClientTimeout(total=None),
        cookie_jar=aiohttp.DummyCookieJar(),
    )
    headers = {"authorization": "Bearer key", "content-type": "application/json"}
    read = {ANTHROPIC: _read_anthropic, RESPONSES: _read_responses, COMPLETIONS: _read_completions}[
        job.protocol
    ]

    async def call() -> traffic.Reply:
        text: list[str] = []
        arguments: list[str] = []
        body = msgspec.json.encode(wire.body(job.protocol, prompt, _dumps))
        async with session.post(url, data=body, headers=headers) as response:
            rest = b""
            while data := await response.content.readany():
                lines = (rest + data).split(b"\n")
                rest = lines.pop()
                read(lines, text, arguments)
        return "".join(text), [msgspec.json.decode("".join(arguments))] if arguments else []

    return call

"""Lines as Ollama writes them."""

import json

import mycomodel as myco
from tests import support

OLLAMA = myco.Protocol.OLLAMA_CHAT
NDJSON = {"content-type": "application/x-ndjson"}
PNG = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk"
    "+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def line(content="", **fields):
    message = {"role": "assistant", "content": content, **fields}
    return {
        "model": "smol",
        "created_at": "2027-01-02T13:37:27Z",
        "message": message,
        "done": False,
    }


def call(name="weather", **arguments):
    function = {"index": 0, "name": name, "arguments": arguments}
    return line(tool_calls=[{"id": "call_x1", "function": function}])


def end(reason="stop", **fields):
    counts = {"total_duration": 873403601, "prompt_eval_count": 16, "eval_count": 3}
    return line() | {"done": True, "done_reason": reason} | counts | fields


def ndjson(*lines):
    """A stream of lines, each a JSON value or bytes to send as they are."""
    return b"".join(
        (each if isinstance(each, bytes) else json.dumps(each, ensure_ascii=False).encode()) + b"\n"
        for each in lines
    )


def read(chunks, codec=None, headers=NDJSON, **options):
    """The output or the error of a response."""
    codec = codec or support.codec(OLLAMA)
    return support.outcome(support.decode(codec, chunks, headers=headers, **options))

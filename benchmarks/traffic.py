"""What is asked and what is answered, in no protocol's terms.

| Shape     | Size counts                                                         |
|-----------|---------------------------------------------------------------------|
| deltas    | text deltas in the reply                                            |
| think     | the same, inside a `<think>` block that opens the text              |
| logprobs  | the same, each with five alternatives                               |
| arguments | bytes of tool arguments, in 20-byte deltas where calls are streamed |
| records   | small objects in a call's arguments                                 |
| event     | bytes in the reply's one text delta                                 |
| blocks    | blocks in the reply, text and calls by turns                        |
| paced     | streams, which the server holds open and then paces                 |
| open      | the same with a short reply, to weigh the open streams              |
| crowd     | small calls that are made at once                                   |
| history   | messages in the request, which also has 20 tools                    |
| replay    | messages, each assistant turn with signed reasoning                 |
| images    | bytes of base64 in the request, 1 MB to an image                    |
| tools     | tools that are given with the call, as an MCP server lists them     |
| schema    | properties in the output schema                                     |
| agent     | turns, each with signed reasoning and a call                        |
| corpus    | (not a count) the position of a recorded stream                     |
"""

import json
from binascii import a2b_base64
from functools import cache
from itertools import cycle, islice
from typing import Any, NamedTuple

from .jobs import ANTHROPIC, COMPLETIONS, CONVERSE, GEMINI, OLLAMA, RESPONSES, ROOT

CORPUS = ROOT.parent / "shared" / "corpus"
# On the last two, clients go by the name to tell whether reasoning is sent back.
MODELS = {
    **dict.fromkeys((ANTHROPIC, RESPONSES, COMPLETIONS, OLLAMA), "bench"),
    GEMINI: "gemini-3-flash-preview",
    CONVERSE: "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
}
AWS_CREDENTIALS = {"aws_access_key_id": "made-up-id", "aws_secret_access_key": "made-up-secret"}
AWS_REGION = "us-east-1"
MAX_TOKENS = 64_000
PACED_DELTAS = 30
ALTERNATIVES = 5

# Every piece of a request holds this, so the server can tell that none was left out.
MARK = "MARK"
SIGNATURE = "Signed".ljust(400, "s")
SIGNING_PROTOCOLS = (ANTHROPIC, RESPONSES, GEMINI, CONVERSE)
RESULT_MARK = "RESULT"
PNG_HEAD = "iVBORw0KGgoA"

_WORDS = "The| light| that| reaches| us| is| scattered|,| and| blue| most| of| all|.\n| Voilà"
_PROSE = 'Short waves are scattered more than long ones, hence the "blue" of the sky.\n'

Reply = tuple[str, list[Any]]
"""What every contestant must come back with: the text, and the parsed input of each call."""


class Block(NamedTuple):
    """One block of a reply: "text", "call" or "thinking"."""

    kind: str
    deltas: list[str]
    serial: int = 0  # makes its id unique in the conversation
    alternatives: int = 0  # in each token's log probabilities; with 0 there are none


class Round(NamedTuple):
    """Four messages of a history: a question, a turn with a call, its result, an answer."""

    question: str
    remark: str
    call_id: str
    tool: str
    arguments: dict[str, Any]
    result: str
    answer: str


class Step(NamedTuple):
    """What an agent adds after a reply: the call's result, and at times a PNG from the user."""

    result: str
    screenshot: bytes | None


class Tool(NamedTuple):
    """A tool that is offered to the model."""

    name: str
    description: str
    schema: dict[str, Any]


class Prompt(NamedTuple):
    """A request: earlier rounds, then a question with its images (PNG, as base64)."""

    rounds: tuple[Round, ...] = ()
    images: tuple[str, ...] = ()
    question: str = f"{MARK} Why is the sky blue?"


SYSTEM = f"{MARK} Answer briefly."


def prompt(shape: str, size: int, serial: int = 0) -> Prompt:
    """The messages of an exchange. No two serials have a round or an image in common."""
    if shape == "history":
        return Prompt(tuple(_round(n, serial) for n in range(size // 4)))
    if shape == "images":
        heads = (f"{PNG_HEAD}{MARK}{serial}x{n}x" for n in range(size // 1_000_000))
        return Prompt(images=tuple(head.ljust(1_000_000, "A") for head in heads))
    return Prompt()


def tools(shape: str) -> list[Tool]:
    """The tools that a client is set up with."""
    return [_tool(n) for n in range(20)] if shape in ("history", "agent") else []


def steps(turns: int) -> list[Step]:
    """What follows each of an agent's turns."""
    return [
        Step(
            f"{RESULT_MARK} {n} {prose(2_000)}",
            a2b_base64(screenshot(n)) if has_screenshot(n, turns) else None,
        )
        for n in range(turns)
    ]


def has_screenshot(turn: int, turns: int) -> bool:
    """Ten turns have one however many there are, so a short trial sends requests as large."""
    period = turns // 10
    return turn % period == (period - 1) // 2


@cache
def screenshot(turn: int) -> str:
    """1 MB of base64 that reads the same in the standard alphabet and in the URL-safe one."""
    return (f"{PNG_HEAD}{turn:08}" + "q7ZfK2xw9L" * 100_000)[:1_000_000]


def marks(shape: str, size: int) -> int:
    """How often `MARK` must occur in the request's body."""
    if shape == "replay":
        return size + 2  # each message, and the system prompt
    if shape in ("tools", "schema"):
        return size + 2  # each description, the question and the system prompt
    return repr((SYSTEM, prompt(shape, size), tools(shape))).count(MARK)


def blocks(shape: str, size: int) -> list[Block]:
    """The reply of an exchange, as the server streams it. For an agent, `size` is the turn."""
    match shape:
        case "deltas":
            return [_text(size)]
        case "think":
            return [Block("text", ["<think>", *_text(size).deltas, "</think>"]), _text(5)]
        case "logprobs":
            return [_text(size)._replace(alternatives=ALTERNATIVES)]
        case "paced":
            return [_text(1 + PACED_DELTAS)]  # the first comes before the clock starts
        case "event":
            return [Block("text", [prose(size)])]
        case "arguments":
            return [_call({"path": "sky.txt", "content": prose(size)})]
        case "records":
            return [_call({"rows": [{"line": n, "note": prose(30)} for n in range(size)]})]
        case "blocks":
            return [_call({"line": n}, n) if n % 2 else _text(2) for n in range(size)]
        case "agent":
            thinking = _text(40)._replace(kind="thinking", serial=size)
            call = _call({"path": f"notes/{size}.txt", "query": "sky " * 20, "limit": size}, size)
            return [thinking, _text(15)._replace(serial=size), call]
        case _:
            return [_text(5)]


@cache
def expected(shape: str, size: int) -> Reply:
    """The right answer to an exchange."""
    if shape == "corpus":
        recorded = corpus()[size]["expected"]
        return recorded["text"], [call["input"] for call in recorded["tool_uses"]]
    whole = [(block.kind, "".join(block.deltas)) for block in blocks(shape, size)]
    return (
        "".join(text for kind, text in whole if kind == "text").rpartition("</think>")[2],
        [json.loads(text) for kind, text in whole if kind == "call"],
    )


@cache
def corpus() -> list[dict[str, Any]]:
    """The recorded streams that end well; none if the corpus is not beside the checkout."""
    if not CORPUS.is_dir():
        return []
    cases = map(json.loads, (CORPUS / "streams.jsonl").read_bytes().splitlines())
    return [c for c in cases if "failure" not in c["expected"] and "refusal" not in c["tags"]]


def prose(length: int, label: str = "") -> str:
    """Marked text, with quotes and line breaks for JSON to escape."""
    return (f"{MARK} {label}" + _PROSE * (length // len(_PROSE) + 1))[:length]


def _text(count: int) -> Block:
    return Block("text", list(islice(cycle(_WORDS.split("|")), count)))


def _call(arguments: dict[str, Any], serial: int = 0) -> Block:
    text = json.dumps(arguments)
    return Block("call", [text[start : start + 20] for start in range(0, len(text), 20)], serial)


def _round(n: int, serial: int) -> Round:
    lengths = (80, 500, 300, 3_800, 1_000)
    query, question, remark, result, answer = (prose(size, f"{serial}.{n} ") for size in lengths)
    arguments = {"path": f"notes/{n}.txt", "query": query, "limit": n}
    return Round(question, remark, f"call{n:05}", f"tool_{n % 20}", arguments, result, answer)


def _tool(n: int) -> Tool:
    fields = {"path": "string", "query": "string", "limit": "integer"}
    properties = {name: {"type": kind, "description": prose(60)} for name, kind in fields.items()}
    schema = {"type": "object", "properties": properties, "required": ["path"]}
    return Tool(f"tool_{n}", prose(300), schema)

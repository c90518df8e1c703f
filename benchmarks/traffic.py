"""What is asked and what is answered, in no protocol's terms.

| Shape     | Size counts                                            |
|-----------|--------------------------------------------------------|
| deltas    | text deltas in the reply                               |
| arguments | bytes of tool arguments, in 20-byte deltas             |
| event     | bytes in the reply's one text delta                    |
| blocks    | blocks in the reply, text and calls by turns           |
| paced     | streams, which the server holds open and then paces    |
| open      | the same with a short reply, to weigh the open streams |
| history   | messages in the request, which also has 20 tools       |
| replay    | messages, each assistant turn with signed reasoning    |
| images    | bytes of base64 in the request, 200 KB to an image     |
| corpus    | (not a count) the position of a recorded stream        |
"""

import json
from functools import cache
from itertools import cycle, islice
from typing import Any, NamedTuple

from .jobs import ROOT

CORPUS = ROOT.parent / "shared" / "corpus"
MODEL = "bench"
MAX_TOKENS = 64_000
PACED_DELTAS = 50

# Every piece of a request holds this, so the server can tell that none was left out.
MARK = "MARK"

_WORDS = "The| light| that| reaches| us| is| scattered|,| and| blue| most| of| all|.\n| Voilà"
_PROSE = 'Short waves are scattered more than long ones, hence the "blue" of the sky.\n'

Reply = tuple[str, list[Any]]
"""What every contestant must come back with: the text, and the parsed input of each call."""


class Block(NamedTuple):
    """One block of a reply: "text", "call" or "thinking"."""

    kind: str
    deltas: list[str]


class Round(NamedTuple):
    """Four messages of a history: a question, a turn with a call, its result, an answer."""

    question: str
    remark: str
    call_id: str
    tool: str
    arguments: dict[str, Any]
    result: str
    answer: str


class Tool(NamedTuple):
    """A tool that is offered to the model."""

    name: str
    description: str
    schema: dict[str, Any]


class Prompt(NamedTuple):
    """A request: earlier rounds, then a question with its images (PNG, as base64)."""

    rounds: tuple[Round, ...] = ()
    tools: tuple[Tool, ...] = ()
    images: tuple[str, ...] = ()
    question: str = f"{MARK} Why is the sky blue?"
    system: str = f"{MARK} Answer briefly."


def prompt(shape: str, size: int) -> Prompt:
    """The request of an exchange."""
    if shape == "history":
        return Prompt(tuple(map(_round, range(size // 4))), tuple(map(_tool, range(20))))
    if shape == "images":
        return Prompt(images=(f"iVBORw0KGgoA{MARK}".ljust(200_000, "A"),) * (size // 200_000))
    return Prompt()


def marks(shape: str, size: int) -> int:
    """How often `MARK` must occur in the request's body."""
    if shape == "replay":
        return size + 2 + size // 2  # each message, the system prompt, each turn's reasoning
    return repr(prompt(shape, size)).count(MARK)


def blocks(shape: str, size: int) -> list[Block]:
    """The reply of an exchange, as the server streams it."""
    match shape:
        case "deltas":
            return [_text(size)]
        case "paced":
            return [_text(1 + PACED_DELTAS)]  # the first comes before the clock starts
        case "event":
            return [Block("text", [_prose(size)])]
        case "arguments":
            return [_call({"path": "sky.txt", "content": _prose(size)})]
        case "blocks":
            return [_call({"line": n}) if n % 2 else _text(2) for n in range(size)]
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
        "".join(text for kind, text in whole if kind == "text"),
        [json.loads(text) for kind, text in whole if kind == "call"],
    )


@cache
def corpus() -> list[dict[str, Any]]:
    """The recorded streams that end well; none if the corpus is not beside the checkout."""
    if not CORPUS.is_dir():
        return []
    cases = map(json.loads, (CORPUS / "streams.jsonl").read_bytes().splitlines())
    return [c for c in cases if "failure" not in c["expected"] and "refusal" not in c["tags"]]


def _prose(length: int) -> str:
    return (f"{MARK} " + _PROSE * (length // len(_PROSE) + 1))[:length]


def _text(count: int) -> Block:
    return Block("text", list(islice(cycle(_WORDS.split("|")), count)))


def _call(arguments: dict[str, Any]) -> Block:
    text = json.dumps(arguments)
    return Block("call", [text[start : start + 20] for start in range(0, len(text), 20)])


def _round(n: int) -> Round:
    arguments = {"path": f"notes/{n}.txt", "query": _prose(80), "limit": n}
    question, remark, result, answer = map(_prose, (500, 300, 3_800, 1_000))
    return Round(question, remark, f"call{n:05}", f"tool_{n % 20}", arguments, result, answer)


def _tool(n: int) -> Tool:
    fields = {"path": "string", "query": "string", "limit": "integer"}
    properties = {name: {"type": kind, "description": _prose(60)} for name, kind in fields.items()}
    schema = {"type": "object", "properties": properties, "required": ["path"]}
    return Tool(f"tool_{n}", _prose(300), schema)

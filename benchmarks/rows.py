"""Every row of the report: the jobs that it compares, and its target."""

from typing import NamedTuple

from .jobs import (
    ANTHROPIC,
    COMPLETIONS,
    CONTESTANTS,
    CONVERSE,
    GEMINI,
    OLLAMA,
    PROTOCOLS,
    RESPONSES,
    Job,
)
from .traffic import PACED_DELTAS

UNITS = {"µs": 1e-6, "ms": 1e-3, "s": 1, "KB": 1e3, "": 1}


class Row(NamedTuple):
    """Jobs that are measured by turns, on each protocol and through each interface.

    A row that has a "mycomodel" column is a race: its ratio is the best peer's cost over ours,
    and must reach the target. In any other, the last column over the one before it must stay
    within the target. A row with no unit is a count, and ours must stay within the target.
    """

    name: str
    title: str
    target: float
    columns: dict[str, Job]
    unit: str = "ms"
    per: int = 1  # the figure shown is the cost divided by this
    rounds: int = 5
    trial_size: int = 0  # a smaller size, at which the peers show who is worth running in full
    far_behind: float = 2  # a peer that costs more than this many times the best is not
    protocols: tuple[str, ...] = PROTOCOLS
    interfaces: tuple[str, ...] = ("async",)

    @property
    def is_race(self) -> bool:
        """Whether mycomodel is set against the peers, rather than against itself."""
        return "mycomodel" in self.columns

    @property
    def is_count(self) -> bool:
        """Whether the figures are counts of events, of which no ratio is taken."""
        return not self.unit

    @property
    def measure(self) -> str:
        """How the figures are taken."""
        return next(iter(self.columns.values())).measure


def _race(job: Job, contestants: tuple[str, ...] = CONTESTANTS) -> dict[str, Job]:
    return {name: job._replace(contestant=name) for name in contestants}


def _growth(name: str, title: str, job: Job, protocols: tuple[str, ...] = PROTOCOLS) -> Row:
    columns = {"A tenth": job._replace(size=job.size // 10), "In full": job}
    return Row(name, title, 12, columns, rounds=3, protocols=protocols)


def _feature(name: str, title: str, job: Job, *protocols: str) -> Row:
    """What does not depend on the protocol is timed on one."""
    row = _growth(name, title, job, protocols or (ANTHROPIC,))
    interfaces = ("async", "blocking", "codec")
    if job.feature:
        without = row.columns["A tenth"]._replace(feature="")
        row = row._replace(columns={"A tenth, without": without, **row.columns})
    is_wrapper = job.feature.startswith("with_")  # The codec is no model, and cannot be wrapped.
    return row._replace(interfaces=interfaces[:2] if is_wrapper else interfaces)


def _interface(name: str, title: str, job: Job) -> Row:
    return Row(name, title, 1.3, {"Plain loop": _BURST, "This way": job}, "µs", _BURST.size, 13)


def _decoding(name: str, title: str, target: float, protocol: str) -> Row:
    columns = _race(_BURST, ("mycomodel", "sdk"))
    return Row(name, title, target, columns, "µs", _BURST.size, 13, protocols=(protocol,))


def _history(name: str) -> Row:
    job = Job("history", 10_000, "function", name)
    return _growth(name, f"`history.{name}`, 10,000 messages", job, (ANTHROPIC,))._replace(rounds=5)


_BURST = Job("deltas", 2_000)
_PACED = Job("paced", 200, "paced")
_OPEN = Job("open", 1_000, "memory")

_MAIN = [
    Row(
        "paced",
        "200 streams at 50 events/s, for each event",
        2.5,
        _race(_PACED),
        "µs",
        per=_PACED.size * PACED_DELTAS,
        rounds=2,
        trial_size=50,
    ),
    Row(
        "memory",
        "Resident memory for each open stream",
        3.5,
        _race(_OPEN),
        "KB",
        rounds=1,
        trial_size=100,
        far_behind=1,  # Memory hardly varies, and each stream costs a handshake.
    ),
    Row(
        "burst",
        "2,000 text deltas at once, for each delta",
        7,
        _race(_BURST),
        "µs",
        per=_BURST.size,
        rounds=13,
        trial_size=300,
    ),
    Row(
        "arguments",
        "200 KB of tool arguments",
        6,
        _race(Job("arguments", 200_000)),
        rounds=5,
        trial_size=20_000,
    ),
    Row(
        "long", "A request with 400 messages and 20 tools", 3, _race(Job("history", 400)), rounds=13
    ),
    Row(
        "agent",
        "An agent's 200 turns, with signed thinking and 10 screenshots",
        4,
        _race(Job("agent", 200, "agent")),
        "s",
        rounds=1,
        trial_size=10,
    ),
    Row("small", "A small request", 1.8, _race(Job("deltas", 5)), "µs", rounds=21),
    Row("start", "Start to first token", 1, _race(Job(measure="first_token")), rounds=3),
    Row("import", "Import", 4, _race(Job(measure="import")), rounds=3),
    Row(
        "handshakes", "New handshakes after 60 s of quiet", 0, _race(Job(measure="handshakes")), ""
    ),
]

_CORPUS = _race(Job("corpus", measure="corpus"), ("mycomodel", "lm15"))
_RECORDED_PROTOCOLS = (ANTHROPIC, RESPONSES, COMPLETIONS)
_MANY_DELTAS = Job("deltas", 10_000)

GROUPS = {
    "main": _MAIN,
    "decoding": [
        _decoding("ollama", "Decoding, against `ollama`", 3, OLLAMA),
        _decoding("gemini", "Decoding, against `google-genai`", 3, GEMINI),
        _decoding("converse", "Decoding, against `boto3`", 5, CONVERSE),
        Row("recorded", "Recorded streams", 3, _CORPUS, protocols=_RECORDED_PROTOCOLS),
    ],
    "interfaces": [
        _interface("blocking", "`blocking`", _BURST._replace(via="blocking")),
        _interface("codec", "The pure codec, with no I/O", _BURST._replace(via="codec")),
        _interface("text_deltas", "`text_deltas()`", _BURST._replace(feature="text_deltas")),
        _interface("output", "`output()`", _BURST._replace(feature="output")),
    ],
    "features": [
        _feature("think", "A `<think>` block of 10,000 deltas", Job("think", 10_000), COMPLETIONS),
        # Gemini gives none in a stream.
        _feature(
            "logprobs",
            "2,000 tokens with log probabilities",
            Job("logprobs", 2_000),
            *(RESPONSES, COMPLETIONS, OLLAMA),
        ),
        _feature(
            "preview-text",
            "`JsonPreview` at each event, a 200 KB string",
            Job("arguments", 200_000, feature="preview"),
        ),
        _feature(
            "preview-records",
            "`JsonPreview` at each event, 3,000 records",
            Job("records", 3_000, feature="preview"),
        ),
        _feature(
            "event-builtins",
            "`to_builtins()` of 10,000 events",
            _MANY_DELTAS._replace(feature="to_builtins"),
        ),
        _feature("limit", "`with_limit`, 500 calls", Job("crowd", 500, feature="with_limit")),
        _feature(
            "retry",
            "`with_retry` and `output()`, 10,000 deltas",
            _MANY_DELTAS._replace(feature="with_retry"),
        ),
        _feature("tools", "120 MCP tools, given with the call", Job("tools", 120), *PROTOCOLS),
        _feature("schema", "An output schema of 500 properties", Job("schema", 500), *PROTOCOLS),
        _feature("sigv4", "SigV4, 2,000 messages", Job("history", 2_000, feature="sigv4")),
    ],
    "scaling": [
        _growth("burst-x10", "20,000 text deltas", Job("deltas", 20_000)),
        _growth(
            "paced-x10", "2,000 paced streams", _PACED._replace(size=2_000), (ANTHROPIC,)
        )._replace(rounds=1),
        _growth("arguments-x10", "2 MB of tool arguments", Job("arguments", 2_000_000)),
        _growth("long-x10", "4,000 messages", Job("history", 4_000)),
        _growth("event-x10", "One 20 MB event", Job("event", 20_000_000)),
        _growth("blocks-x10", "5,000 blocks", Job("blocks", 5_000)),
        _growth("images-x10", "20 MB of images", Job("images", 20_000_000)),
        _growth("replay-x10", "2,000 messages with replay records", Job("replay", 2_000)),
    ],
    "history": [
        *map(_history, ("validate", "repair", "trim", "split", "dumps", "loads")),
        *map(_history, ("to_builtins", "from_builtins", "to_openai")),
    ],
}

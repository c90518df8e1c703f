"""Every row of the report: the jobs that it compares, and its target."""

from typing import NamedTuple

from .jobs import Job
from .traffic import PACED_DELTAS

PEERS = ("lm15", "sdk", "pydantic-ai", "litellm")
CONTESTANTS = ("mycomodel", "floor", *PEERS)
UNITS = {"µs": 1e-6, "ms": 1e-3, "KB": 1e3}


class Row(NamedTuple):
    """Jobs that are measured by turns, on each protocol.

    A row that has a "mycomodel" column is a race: its ratio is the best peer's cost over ours,
    and must reach the target. In any other, the second column over the first must stay within it.
    """

    name: str
    title: str
    target: float
    columns: dict[str, Job]
    unit: str = "ms"
    per: int = 1  # the figure shown is the cost divided by this
    rounds: int = 11
    by_protocol: bool = True

    @property
    def is_race(self) -> bool:
        """Whether mycomodel is set against the peers, rather than against itself."""
        return "mycomodel" in self.columns


def _race(job: Job, contestants: tuple[str, ...] = CONTESTANTS) -> dict[str, Job]:
    return {name: job._replace(contestant=name) for name in contestants}


def _growth(name: str, title: str, job: Job, rounds: int = 5) -> Row:
    columns = {"Base": job._replace(size=job.size // 10), "Ten times": job}
    return Row(name, title, 12, columns, rounds=rounds, by_protocol=job.measure != "function")


def _interface(via: str, title: str) -> Row:
    columns = {"Plain loop": _BURST, "This way": _BURST._replace(via=via)}
    return Row(via, title, 1.3, columns, "µs", _BURST.size, rounds=7)


def _over_tls(row: Row) -> Row:
    # The two slowest peers are left out: they would add a minute, and decide nothing.
    columns = _race(row.columns["mycomodel"]._replace(tls=True), CONTESTANTS[:-2])
    return row._replace(name=f"{row.name}-tls", title=f"{row.title}, TLS", columns=columns)


_BURST = Job("deltas", 2_000)
_PACED = Job("paced", 200, "paced")
_LEVEL = 0.95  # "level with" allows for this much noise

_MAIN = [
    Row("burst", "2,000 text deltas at once, per delta", 6, _race(_BURST), "µs", _BURST.size),
    Row(
        "paced",
        "200 streams at 50 events/s, per event",
        2,
        _race(_PACED),
        "µs",
        _PACED.size * PACED_DELTAS,
        rounds=3,
    ),
    Row("arguments", "200 KB of tool arguments", 5, _race(Job("arguments", 200_000)), rounds=5),
    Row("long", "A request with 400 messages and 20 tools", 2.5, _race(Job("history", 400))),
    Row("small", "A small request on a warm connection", 2, _race(Job("deltas", 5)), "µs"),
    Row("import", "Import", 3, _race(Job(measure="import")), rounds=7),
    Row("start", "Start to first token", _LEVEL, _race(Job(measure="first_token")), rounds=7),
    Row(
        "memory",
        "Memory for each open stream",
        _LEVEL,
        _race(Job("open", 100, "memory")),
        "KB",
        100,
        rounds=1,
    ),
]

_CORPUS = _race(Job("corpus", measure="corpus"), ("mycomodel", "lm15"))

GROUPS = {
    "main": _MAIN,
    "tls": [_over_tls(row) for row in _MAIN[:2]],
    "corpus": [Row("recorded", "Recorded streams", 3, _CORPUS, rounds=7)],
    "interfaces": [
        _interface("blocking", "`blocking`"),
        _interface("text_deltas", "`text_deltas()`"),
        _interface("with_retry", "`with_retry`"),
        _interface("codec", "The pure codec on bare aiohttp"),
        _interface("output", "`output()`"),
    ],
    "scaling": [
        _growth("burst-x10", "20,000 text deltas", Job("deltas", 20_000)),
        _growth("paced-x10", "2,000 paced streams", Job("paced", 2_000, "paced"), rounds=1),
        _growth("arguments-x10", "2 MB of tool arguments", Job("arguments", 2_000_000), rounds=3),
        _growth("long-x10", "4,000 messages", Job("history", 4_000)),
        _growth("event-x10", "One 30 MB event", Job("event", 30_000_000), rounds=3),
        _growth("blocks-x10", "5,000 blocks", Job("blocks", 5_000)),
        _growth("images-x10", "20 MB of images", Job("images", 20_000_000)),
        _growth("replay-x10", "4,000 messages with replay records", Job("replay", 4_000)),
    ],
    "history": [
        _growth(name, f"`{name}`, 10,000 messages", Job("history", 10_000, "function", via=name))
        for name in ("validate", "repair", "trim", "dumps", "loads")
    ],
}

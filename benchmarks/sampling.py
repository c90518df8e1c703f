"""Who runs how often, and which of the samples is reported."""

from collections.abc import Callable, Collection
from functools import cache
from typing import NamedTuple

from . import traffic
from .jobs import PEERS, Job
from .processes import Processes, imported_module
from .report import Line, Result
from .rows import Row


class Choices(NamedTuple):
    """What the command line selects within a row."""

    contestants: Collection[str]
    protocols: Collection[str]
    rounds: int | None
    profile: bool


def jobs_of(row: Row, choices: Choices) -> list[dict[str, Job]]:
    """The row's chosen jobs by column, for each protocol and interface."""
    lines = []
    for protocol in (protocol for protocol in row.protocols if protocol in choices.protocols):
        for via in row.interfaces:
            jobs = {name: job._replace(protocol=protocol) for name, job in row.columns.items()}
            if len(row.interfaces) > 1:
                jobs = {name: job._replace(via=via) for name, job in jobs.items()}
            chosen = {
                name: job
                for name, job in jobs.items()
                if job.is_possible and job.contestant in choices.contestants
            }
            lines += [chosen] if chosen else []
    return lines


def measure(processes: Processes, row: Row, choices: Choices) -> Result:
    """Take all the figures of a row."""
    lines = []
    for jobs in jobs_of(row, choices):
        if row.measure == "corpus":
            jobs = _with_cases(processes, jobs)
        multiples = _far_behind_in_trial(processes, jobs, row)
        running = {name: job for name, job in jobs.items() if name not in multiples}
        costs = _lower_quartiles(processes, running, choices.rounds or row.rounds, row.far_behind)
        best = min((costs[peer] for peer in PEERS if peer in costs), default=0)
        estimates = {name: multiple * best for name, multiple in multiples.items()}
        lines.append(_line(jobs, costs, estimates))
        if choices.profile and (ours := [j for j in jobs.values() if j.contestant == "mycomodel"]):
            processes.run(ours[-1], profiled=True)
    return Result(row, lines)


def begin(processes: Processes, row: Row, choices: Choices) -> Callable[[], Result]:
    """Start a row that mostly sleeps, so that others can run meanwhile. Call the result to wait."""
    lines = jobs_of(row, choices)
    by_column = {name: [jobs[name] for jobs in lines if name in jobs] for name in row.columns}
    waits = {name: processes.begin(jobs) for name, jobs in by_column.items() if jobs}

    def finish() -> Result:
        figures = {name: iter(wait()) for name, wait in waits.items()}
        return Result(row, [_line(jobs, {n: next(figures[n]) for n in jobs}, {}) for jobs in lines])

    return finish


def _line(jobs: dict[str, Job], costs: dict[str, float], estimates: dict[str, float]) -> Line:
    job = next(iter(jobs.values()))
    return Line(job.protocol, job.via, costs, estimates)


def _far_behind_in_trial(processes: Processes, jobs: dict[str, Job], row: Row) -> dict[str, float]:
    """The peers that need not run in full, each with its cost over the best one's in the trial."""
    peers = [peer for peer in PEERS if peer in jobs]
    if not row.trial_size or len(peers) < 2:
        return {}
    costs = {peer: processes.run(jobs[peer]._replace(size=row.trial_size)) for peer in peers}
    best = min(costs.values())
    behind = {peer for peer in peers if costs[peer] > row.far_behind * best}
    # pydantic-ai calls the official client, so once behind it, it is behind at any size.
    if {"pydantic-ai", "sdk"} <= costs.keys() and costs["pydantic-ai"] > costs["sdk"]:
        behind.add("pydantic-ai")
    return {peer: costs[peer] / best for peer in behind}


def _lower_quartiles(
    processes: Processes, jobs: dict[str, Job], rounds: int, far_behind: float
) -> dict[str, float]:
    samples = {name: [_first_sample(processes, job)] for name, job in jobs.items()}
    best = min((samples[peer][0] for peer in PEERS if peer in jobs), default=0)
    order = [name for name in jobs if name not in PEERS or samples[name][0] <= far_behind * best]
    for _ in range(rounds - 1):
        order.reverse()  # so that a drift in the machine's speed favours nobody
        for name in order:
            samples[name].append(processes.run(jobs[name]))
    return {name: sorted(costs)[len(costs) // 4] for name, costs in samples.items()}


def _first_sample(processes: Processes, job: Job) -> float:
    if job.measure == "import":
        return _first_import(processes, imported_module(job))
    return float(processes.run(job))


@cache
def _first_import(processes: Processes, module: str) -> float:
    """Most contestants import the same module on every protocol."""
    return processes.time_import(module)


def _with_cases(processes: Processes, jobs: dict[str, Job]) -> dict[str, Job]:
    """Give the jobs those recorded streams that all of their contestants read correctly."""
    protocol = next(iter(jobs.values())).protocol
    every = tuple(n for n, case in enumerate(traffic.corpus()) if case["protocol"] == protocol)
    right = {
        name: processes.run(job._replace(measure="readable", cases=every))
        for name, job in jobs.items()
    }
    cases = tuple(sorted(set(every).intersection(*right.values())))
    scores = ", ".join(f"{name} reads {len(found)}" for name, found in right.items())
    print(f"- {protocol}: of {len(every)} streams {scores}; {len(cases)} are timed.")
    return {name: job._replace(cases=cases) for name, job in jobs.items()}

"""Measure the client's cost on a loopback replay server, and print Markdown tables.

Only one contestant works at a time. They take turns over several rounds, every reply is checked,
and the lower quartile is reported, since noise adds cost. A peer that costs over twice the best
peer in the first round sits out the others, since it cannot change a ratio.
"""

import argparse
import os
import platform
import sys
from time import monotonic

from . import chart, report, traffic
from .jobs import PROTOCOLS, ROOT, Job
from .processes import Processes, install
from .rows import CONTESTANTS, GROUPS, PEERS, Row


def _options() -> argparse.Namespace:
    listing = (f"  {group}: {' '.join(row.name for row in rows)}" for group, rows in GROUPS.items())
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="\n".join(["groups and their workloads:", *listing]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    names = [*GROUPS, *(row.name for rows in GROUPS.values() for row in rows)]
    add = parser.add_argument
    add("-w", "--workloads", nargs="+", choices=names, default=names, metavar="WORKLOAD_OR_GROUP")
    add("-c", "--contestants", nargs="+", choices=CONTESTANTS, default=CONTESTANTS)
    add("-p", "--protocols", nargs="+", choices=PROTOCOLS, default=PROTOCOLS)
    add("-r", "--rounds", type=int, help="instead of each workload's own number")
    add("--profile", action="store_true", help="also profile mycomodel (not in fresh processes)")
    add("--chart", action="store_true", help="draw the main group in docs/performance.svg")
    return parser.parse_args()


def _with_cases(processes: Processes, jobs: dict[str, Job], protocol: str) -> dict[str, Job]:
    """Give the jobs those recorded streams that all of their contestants read correctly."""
    every = tuple(n for n, case in enumerate(traffic.corpus()) if case["protocol"] == protocol)
    right = {
        name: processes.run(job._replace(measure="readable", cases=every))
        for name, job in jobs.items()
    }
    cases = tuple(sorted(set(every).intersection(*right.values())))
    scores = ", ".join(f"{name} reads {len(found)}" for name, found in right.items())
    print(f"- {protocol}: of {len(every)} streams {scores}; {len(cases)} are timed.")
    return {name: job._replace(cases=cases) for name, job in jobs.items()}


def _lower_quartiles(processes: Processes, jobs: dict[str, Job], rounds: int) -> dict[str, float]:
    samples = {name: [processes.run(job)] for name, job in jobs.items()}
    best = min((samples[peer][0] for peer in PEERS if peer in jobs), default=0)
    order = [name for name in jobs if name not in PEERS or samples[name][0] <= 2 * best]
    for _ in range(rounds - 1):
        order.reverse()  # so that a drift in the machine's speed favours nobody
        for name in order:
            samples[name].append(processes.run(jobs[name]))
    return {name: sorted(costs)[len(costs) // 4] for name, costs in samples.items()}


def _measure(processes: Processes, row: Row, options: argparse.Namespace) -> report.Result:
    start, costs = monotonic(), {}
    for protocol in options.protocols if row.by_protocol else PROTOCOLS[:1]:
        jobs = {
            name: job._replace(protocol=protocol)
            for name, job in row.columns.items()
            if job.contestant in options.contestants
        }
        if row in GROUPS["corpus"]:
            jobs = _with_cases(processes, jobs, protocol)
        costs[protocol] = _lower_quartiles(processes, jobs, options.rounds or row.rounds)
        if options.profile and (ours := [j for j in jobs.values() if j.contestant == "mycomodel"]):
            processes.run(ours[-1], profiled=True)
    print(f"{row.name}: {monotonic() - start:.0f} s", file=sys.stderr)
    return report.Result(row, costs)


def _chosen(group: str, options: argparse.Namespace) -> list[Row]:
    if group == "corpus" and not traffic.corpus():
        return []
    return [
        row
        for row in GROUPS[group]
        if {group, row.name} & {*options.workloads}
        and any(job.contestant in options.contestants for job in row.columns.values())
    ]


def main() -> None:
    """Run what the command line asks for."""
    options = _options()
    install()
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    results: dict[str, list[report.Result]] = {}
    with Processes() as processes:
        for group in GROUPS:
            if rows := _chosen(group, options):
                print(f"\n### {group}\n")
                results[group] = [_measure(processes, row, options) for row in rows]
                print(report.details(results[group]), flush=True)
    print(f"\n### summary\n\n{report.summary(r for group in results.values() for r in group)}")
    if options.chart and "main" in results:
        (ROOT / "docs").mkdir(exist_ok=True)
        (ROOT / "docs" / "performance.svg").write_text(chart.svg(results["main"]), "utf-8")


if __name__ == "__main__":
    main()

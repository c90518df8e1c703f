"""Measure the client's cost against a replay server on loopback TLS, and print Markdown tables.

Only one contestant works at a time. They take turns over several rounds, every reply is checked,
and the lower quartile is reported, since noise adds cost. A peer that costs over twice the best
peer cannot change a ratio, so it runs only once, or only at a smaller size. In that case its
figure is scaled from the best peer's, and marked with "~". For memory, only the best peer at
100 streams goes on to 1,000.
"""

import argparse
import os
import platform
import sys
from pathlib import Path
from time import monotonic

from . import chart, report, sampling, traffic
from .jobs import CONTESTANTS, PROTOCOLS, ROOT
from .processes import Processes, install
from .rows import GROUPS, Row

_CHART = ROOT / "docs" / "performance.svg"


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
    about_chart = "draw the main group, by default in docs/performance.svg"
    add("--chart", nargs="?", type=Path, const=_CHART, metavar="FILE", help=about_chart)
    return parser.parse_args()


def _chosen(group: str, workloads: list[str], choices: sampling.Choices) -> list[Row]:
    return [
        row
        for row in GROUPS[group]
        if {group, row.name} & {*workloads}
        and sampling.jobs_of(row, choices)
        and (row.measure != "corpus" or traffic.corpus())
    ]


def _measure(
    processes: Processes, rows: list[Row], choices: sampling.Choices
) -> list[report.Result]:
    waiting = {row.name: sampling.begin(processes, row, choices) for row in rows if row.is_count}
    # Memory goes first, while those processes start, since a busy machine does not change it.
    order = sorted(rows, key=lambda row: (row.is_count, row.measure != "memory"))
    results = {}
    for row in order:
        start, wait = monotonic(), waiting.get(row.name)
        results[row.name] = wait() if wait else sampling.measure(processes, row, choices)
        print(f"{row.name}: {monotonic() - start:.0f} s", file=sys.stderr)
    return [results[row.name] for row in rows]


def main() -> None:
    """Run what the command line asks for."""
    options = _options()
    choices = sampling.Choices(*(getattr(options, name) for name in sampling.Choices._fields))
    install()
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    results: dict[str, list[report.Result]] = {}
    with Processes() as processes:
        for group in GROUPS:
            if rows := _chosen(group, options.workloads, choices):
                print(f"\n### {group}\n")
                results[group] = _measure(processes, rows, choices)
                print(report.details(results[group]), flush=True)
    if "main" in results:
        print(f"\n### For docs/performance.md\n\n{report.worst_cases(results['main'])}")
        if options.chart:
            options.chart.write_text(chart.svg(results["main"]), "utf-8")
    print(f"\n### Targets\n\n{report.targets(r for group in results.values() for r in group)}")


if __name__ == "__main__":
    main()

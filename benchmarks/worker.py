"""One contestant's process: reads a line of jobs, does them at once, and prints their results."""

import asyncio
import gc
import json
import sys

from . import measures, offline  # noqa: F401  (`offline` must come before any contestant)
from .jobs import Job
from .measures import MEASURES


async def _profile(job: Job) -> object:
    import cProfile
    import pstats

    idle, profile = measures.profiler, cProfile.Profile()
    measures.profiler = profile
    result = await MEASURES[job.measure](job)
    measures.profiler = idle
    print(f"\n{job._replace(cases=())}", file=sys.stderr)
    pstats.Stats(profile, stream=sys.stderr).strip_dirs().sort_stats("tottime").print_stats(20)
    return result


async def _main() -> None:
    answers, sys.stdout = sys.stdout, sys.stderr  # whatever a library prints is not an answer
    for line in sys.stdin:
        listed, profiled = json.loads(line)
        jobs = [job._replace(cases=tuple(job.cases)) for job in map(Job._make, listed)]
        work = [_profile(job) if profiled else MEASURES[job.measure](job) for job in jobs]
        async with asyncio.timeout(300):
            print(json.dumps(await asyncio.gather(*work)), file=answers, flush=True)
        # Otherwise the collector would charge later jobs for what imports and set-up left behind.
        gc.collect()
        gc.freeze()


if __name__ == "__main__":
    asyncio.run(_main())

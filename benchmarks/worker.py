"""One contestant's process: reads a job a line, and answers each with a line of JSON.

Costs are seconds of CPU, summed over the process's threads, unless a measure says otherwise.
"""

import asyncio
import gc
import json
import sys
from collections.abc import Awaitable, Callable
from functools import cache
from importlib import import_module
from time import process_time
from typing import Any

from . import offline, traffic  # noqa: F401  (`offline` must come before any contestant)
from .contestants import Call
from .jobs import Job

_SAMPLE_SECONDS = 0.05
_HISTORY_MESSAGES = 10_000


@cache
def _client(job: Job) -> Call:
    module = "interfaces" if job.via != "loop" else f"with_{job.contestant.replace('-', '_')}"
    port = sys.argv[2 if job.tls else 1]
    scheme = "https" if job.tls else "http"
    url = f"{scheme}://127.0.0.1:{port}/{job.protocol}/{job.shape}/{job.size}"
    client: Call = import_module(f"benchmarks.contestants.{module}").client(job, url)
    return client


async def _exchange(job: Job) -> None:
    if await _client(job)() != traffic.expected(job.shape, job.size):
        raise AssertionError(f"wrong reply for {job}")


async def _tell_server(path: str) -> None:
    reader, writer = await asyncio.open_connection("127.0.0.1", sys.argv[1])
    writer.write(f"GET {path} HTTP/1.1\r\n\r\n".encode())
    await reader.readuntil(b"\r\n\r\n")
    writer.close()


async def _settle() -> None:
    """Wait until the process is idle, so that work put off to the background is counted."""
    busy = True
    while busy:
        before = process_time()
        await asyncio.sleep(0.005)
        busy = process_time() - before > 0.001


async def _repeat(action: Callable[[], Awaitable[object]]) -> float:
    await action()  # warms the code and the connection
    await _settle()
    start, count = process_time(), 0
    while process_time() - start < _SAMPLE_SECONDS:
        await action()
        count += 1
    await _settle()
    return (process_time() - start) / count


async def _with_streams_open(job: Job, read_meter: Callable[[], float]) -> float:
    """Open `job.size` streams, read a meter, let them run to their end, return the reading."""
    async with asyncio.TaskGroup() as group:
        for _ in range(job.size):
            group.create_task(_exchange(job))
        await _tell_server(f"/held/{job.size}")
        await _settle()
        reading = read_meter()
        await _tell_server("/release")
    await _settle()
    return reading


async def calls(job: Job) -> float:
    """One exchange on a warm connection."""
    return await _repeat(lambda: _exchange(job))


async def paced(job: Job) -> float:
    """All the streams, from their second token to their end."""
    await _exchange(job._replace(shape="deltas", size=5))
    start = await _with_streams_open(job, process_time)
    return process_time() - start


async def memory(job: Job) -> float:
    """Bytes that Python has allocated for all the open streams and their connections."""
    import tracemalloc  # here, so that `first_token` does not pay for it

    def weigh() -> float:
        gc.collect()
        weight = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        return weight

    await _exchange(job._replace(shape="deltas", size=5))
    _client(job)
    tracemalloc.start()
    return await _with_streams_open(job, weigh)


async def first_token(job: Job) -> float:
    """Everything since the interpreter started, up to the end of a one-token reply."""
    await _exchange(job)
    return process_time()


async def readable(job: Job) -> list[int]:
    """Not a cost: the recorded streams that this contestant gets right."""
    right = []
    for case in job.cases:
        try:
            await _exchange(job._replace(size=case, cases=()))
        except Exception:
            continue
        right.append(case)
    return right


async def corpus(job: Job) -> float:
    """One pass over the recorded streams."""
    exchanges = [job._replace(size=case, cases=()) for case in job.cases]

    async def replay() -> None:
        for exchange in exchanges:
            await _exchange(exchange)

    return await _repeat(replay)


async def function(job: Job) -> float:
    """One call of a function of `mycomodel.history`."""
    from .contestants.histories import checked_function

    # Each size goes through as many messages, or only the smaller would fit the processor's cache.
    bound = [checked_function(job.via, job.size) for _ in range(_HISTORY_MESSAGES // job.size)]

    async def call_each() -> None:
        for call in bound:
            call()

    return await _repeat(call_each) / len(bound)


MEASURES = {f.__name__: f for f in (calls, paced, memory, first_token, readable, corpus, function)}


async def _profile(job: Job) -> Any:
    import cProfile
    import pstats

    result = await MEASURES[job.measure](job)
    with cProfile.Profile() as profile:
        await MEASURES[job.measure](job)
    print(f"\n{job._replace(cases=())}", file=sys.stderr)
    pstats.Stats(profile, stream=sys.stderr).strip_dirs().sort_stats("tottime").print_stats(30)
    return result


async def _main() -> None:
    answers, sys.stdout = sys.stdout, sys.stderr  # whatever a library prints is not an answer
    for line in sys.stdin:
        fields, profiled = json.loads(line)
        job = Job(*fields[:-1], tuple(fields[-1]))  # type: ignore[call-arg]
        measure = _profile if profiled else MEASURES[job.measure]
        async with asyncio.timeout(180):
            print(json.dumps(await measure(job)), file=answers, flush=True)
        # Otherwise the collector would charge later jobs for what imports and set-up left behind.
        gc.collect()
        gc.freeze()


if __name__ == "__main__":
    asyncio.run(_main())

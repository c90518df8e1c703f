"""The ways to take a figure, inside a worker. Its arguments are the server's two ports.

Costs are seconds of CPU, summed over the process's threads, unless a measure says otherwise.
"""

import asyncio
import gc
import json
import sys
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from importlib import import_module
from itertools import count
from time import process_time
from typing import Any

from . import traffic
from .contestants import Client
from .jobs import Job

Action = Callable[[], Coroutine[Any, Any, object]]

_SAMPLE_SECONDS = 0.04
_OPENED_AT_ONCE = 50  # more handshakes at once could outlast a client's timeout
_HISTORY_MESSAGES = 10_000
_CHAT_PAUSE_SECONDS = 60
_FEATURE_SHAPES = ("logprobs", "tools", "schema", "crowd")

profiler: AbstractContextManager[object] = nullcontext()
"""Entered around what is timed, so that a profile leaves the set-up out."""

_serials = count()
_warm_protocols: set[str] = set()


@cache
def _client(job: Job, port: int | None = None) -> Client:
    is_plain = job.via == "async" and not job.feature and job.shape not in _FEATURE_SHAPES
    module = f"with_{job.contestant.replace('-', '_')}" if is_plain else "features"
    url = f"https://127.0.0.1:{port or sys.argv[2]}/{job.protocol}/{job.shape}/{job.size}"
    client: Client = import_module(f"benchmarks.contestants.{module}").Client(job, url)
    return client


def _exchange(job: Job, port: int | None = None) -> Action:
    """One checked exchange, ready to run, on messages that the contestant has never seen."""
    client, expected = _client(job, port), traffic.expected(job.shape, job.size)
    request = client.prepare(traffic.prompt(job.shape, job.size, next(_serials)))

    async def exchange() -> None:
        if await client.call(request) != expected:
            raise AssertionError(f"wrong reply for {job}")

    return exchange


async def _warm_up(job: Job) -> None:
    """Have the contestant load what it imports late."""
    if job.protocol not in _warm_protocols:
        _warm_protocols.add(job.protocol)
        await _exchange(Job(size=5, protocol=job.protocol, contestant=job.contestant))()


async def _ask_server(path: str) -> Any:
    reader, writer = await asyncio.open_connection("127.0.0.1", sys.argv[1])
    writer.write(f"GET {path} HTTP/1.1\r\n\r\n".encode())
    head = await reader.readuntil(b"\r\n\r\n")
    answer = json.loads(await reader.readexactly(int(head.split()[-1])))
    writer.close()
    return answer


async def _settle() -> None:
    """Wait until the process is idle, so that work put off to the background is counted."""
    busy = True
    while busy:
        before = process_time()
        await asyncio.sleep(0.005)
        busy = process_time() - before > 0.001


async def _timed(action: Action) -> float:
    with profiler:
        start = process_time()
        await action()
        return process_time() - start


async def _repeat(prepare: Callable[[], Action]) -> float:
    """The mean cost of an action. Preparing it is not timed."""
    await prepare()()  # warms the code and the connection
    await _settle()
    costs: list[float] = []
    end = process_time() + _SAMPLE_SECONDS
    while not costs or process_time() < end:
        costs.append(await _timed(prepare()))
    return (sum(costs) + await _timed(_settle)) / len(costs)


async def _open_streams(job: Job, group: asyncio.TaskGroup) -> Action:
    """Start `job.size` streams, and wait until each has had its first token.

    The action returned lets them run to their end.
    """
    tasks = []
    for opened in range(1, job.size + 1):
        tasks.append(group.create_task(_exchange(job)()))
        if opened % _OPENED_AT_ONCE == 0 or opened == job.size:
            await _ask_server(f"/held/{opened}")
    await _settle()

    async def finish() -> None:
        await _ask_server("/release")
        await asyncio.wait(tasks)
        await _settle()

    return finish


async def calls(job: Job) -> float:
    """One exchange on a warm connection."""
    return await _repeat(partial(_exchange, job))


async def paced(job: Job) -> float:
    """All the streams, from their second token to their end."""
    await _warm_up(job)
    async with asyncio.TaskGroup() as group:
        return await _timed(await _open_streams(job, group))


async def memory(job: Job) -> float:
    """The resident bytes that each open stream adds to a new process."""
    import psutil  # type: ignore[import-untyped]

    def weigh() -> int:
        gc.collect()
        return int(psutil.Process().memory_info().rss)

    await _warm_up(job)
    _client(job)
    before = weigh()
    async with asyncio.TaskGroup() as group:
        finish = await _open_streams(job, group)
        after = weigh()
        await finish()
    return (after - before) / job.size


async def agent(job: Job) -> float:
    """A whole conversation, in which the contestant keeps its own history."""
    client, steps = _client(job), traffic.steps(job.size)
    replies = [traffic.expected("agent", turn) for turn in range(job.size)]

    async def converse(steps: list[traffic.Step]) -> None:
        history = client.messages(traffic.Prompt())
        for turn, step in enumerate(steps):
            if await client.turn(history, step) != replies[turn]:
                raise AssertionError(f"wrong reply at turn {turn} of {job}")
        await _settle()

    await converse(steps[:2])
    return await _timed(partial(converse, steps))


async def handshakes(job: Job) -> int:
    """Not a cost: the handshakes that the server sees at a second turn, after a pause."""
    port = await _ask_server("/listen")  # a port of its own, which no other chat keeps warm
    await _exchange(job, port)()
    before = await _ask_server(f"/handshakes/{port}")
    await asyncio.sleep(_CHAT_PAUSE_SECONDS)
    await _exchange(job, port)()
    return int(await _ask_server(f"/handshakes/{port}") - before)


async def first_token(job: Job) -> float:
    """Everything since the interpreter started, up to the end of a one-token reply."""
    await _exchange(job)()
    return process_time()


async def readable(job: Job) -> list[int]:
    """Not a cost: the recorded streams that this contestant gets right."""
    right = []
    for case in job.cases:
        try:
            await _exchange(job._replace(size=case, cases=()))()
        except Exception:
            continue
        right.append(case)
    return right


async def corpus(job: Job) -> float:
    """One pass over the recorded streams."""

    async def replay(exchanges: list[Action]) -> None:
        for exchange in exchanges:
            await exchange()

    jobs = [job._replace(size=case, cases=()) for case in job.cases]
    return await _repeat(lambda: partial(replay, list(map(_exchange, jobs))))


async def function(job: Job) -> float:
    """One call of a function of `mycomodel.history`."""
    from .contestants.histories import bound_function, check_function

    check_function(job.feature)
    # Each size goes through as many messages, or only the smaller would fit the processor's cache.
    copies = _HISTORY_MESSAGES // job.size
    bound = [bound_function(job.feature, job.size, next(_serials)) for _ in range(copies)]

    async def call_each() -> list[object]:
        # The results are kept, or the smaller size would get the same memory again and again.
        return [call() for call in bound]

    gc.collect()
    return await _timed(call_each) / copies


MEASURES: dict[str, Callable[[Job], Awaitable[object]]] = {
    measure.__name__: measure
    for measure in (
        *(calls, paced, memory, agent, handshakes),
        *(first_token, readable, corpus, function),
    )
}

"""A bounded soak on loopback: `python -m tests.soak [streams] [requests]`.

It holds many streams open at once, makes many requests with faults and cancellations mixed in,
and reads slowly from a fast server. Each reply repeats its request's number, so a wrong or a
crossed one shows. The server runs in a process of its own.
"""

import asyncio
import gc
import itertools
import random
import resource
import sys
import time
import warnings
from collections import Counter
from types import SimpleNamespace

import psutil

import mycomodel as myco
from tests.support import outcome, sse
from tests.support.client import model_at
from tests.support.replies import CHAT, CLAUDE, OPENAI, SPEAKERS
from tests.support.server import END, Server, chunk, close, error, head, reset, response, until

SECONDS = 900
WORKERS = 200
ROUNDS = 10
MB = 2**20
GROWTH_ALLOWED = 10 * MB
FLOOD_DELTAS, FLOOD_DELTA = 2000, "x" * 2**16

# What the server is asked to do, and the error that it must cause.
FAULTS = {
    "reset": myco.NetworkError,
    "close": myco.NetworkError,
    "end": myco.NetworkError,
    "limit": myco.RateLimitError,
    "overloaded": myco.ExecutionError,
    "junk": myco.MalformedResponseError,
    "half-call": myco.MalformedResponseError,
}
LEAVING = ["break", "cancel", "aclose"]
PLANS = ["good"] * 25 + ["paced"] * 5 + [*FAULTS, *LEAVING]


def words(number):
    return [f"{number}.{place} " for place in range(8)]


class SoakServer(Server):
    def __init__(self):
        super().__init__()
        self.released = asyncio.Event()

    def script_for(self, request):
        paths = {"messages": CLAUDE, "responses": OPENAI, "completions": CHAT}
        speaker = paths[request.line.split()[1].rpartition("/")[2]]
        plan, number = request.body.split(b"@")[1:3]
        text = speaker.text(*words(int(number)))
        start = head() + chunk(speaker.stream(text[:-1]))
        rest = chunk(sse(text[-1], *speaker.end())) + END
        match plan.decode():
            case "release":
                self.released.set()
                return start + rest
            case "good":
                return start + rest
            case "paced":
                return [start, 0.002, rest]
            case "hold":
                return [start, self.released, rest]
            case "flood":
                deltas = itertools.repeat(chunk(sse(speaker.delta(FLOOD_DELTA))), FLOOD_DELTAS)
                return [start, deltas, rest]
            case "reset" | "close" | "end" as how:
                return [start, {"reset": reset, "close": close, "end": END}[how]]
            case "limit":
                return error(429, f"#{int(number)}#")
            case "overloaded":
                return response(speaker.stream(text, speaker.error({"type": "overloaded_error"})))
            case "junk":
                return start + chunk(sse("{junk")) + rest
            case "half-call":
                return response(speaker.stream(text, speaker.call('{"ci'), speaker.end()))
        return start  # The client is going to leave.


async def serve():
    async with SoakServer() as server:
        print(server.url, flush=True)
        await asyncio.to_thread(sys.stdin.read)


def generate(model, plan, number):
    return model.generate([myco.UserMessage(f"@{plan}@{number}@")])


async def read(generation):
    return outcome([event async for event in generation])


async def one_request(model, plan, number, rng):
    text = "".join(words(number))
    if plan == "break":
        async for delta in generate(model, plan, number).text_deltas():
            assert text.startswith(delta)
            break
        return
    generation = generate(model, plan, number)
    if plan in LEAVING:
        reading = asyncio.create_task(generation.output())
        await asyncio.sleep(rng.choice([0, 0.001, 0.02, 0.2]))
        reading.cancel() if plan == "cancel" else await generation.aclose()
        [result] = await asyncio.gather(reading, return_exceptions=True)
        assert reading.cancelled() if plan == "cancel" else type(result) is myco.GenerateError
        return
    result = await read(generation)
    assert type(result) is FAULTS.get(plan, myco.GenerateOutput), (plan, result)
    if plan in FAULTS:
        assert text.startswith(result.partial_text), (plan, number, result.partial_text)
        assert plan != "limit" or f"#{number}#" in str(result)
    else:
        assert result.text == text, (number, result.text)


async def many_at_once(models, count):
    generations = [generate(models[n % len(models)], "hold", n) for n in range(count)]
    await asyncio.gather(*map(anext, generations))
    memory, descriptors = footprint()
    assert descriptors > count
    await generate(models[0], "release", 0).output()
    outputs = await asyncio.gather(*(generation.output() for generation in generations))
    assert [output.text for output in outputs] == ["".join(words(n)) for n in range(count)]
    print(f"{count:,} streams open at once: {memory / MB:.0f} MB, {descriptors:,} descriptors")


async def mixed_requests(models, count):
    async def work(numbers):
        for number in numbers:
            done[plan := rng.choice(PLANS)] += 1
            await one_request(rng.choice(models), plan, number, rng)

    rng, done, samples, start = random.Random(0), Counter(), [], time.monotonic()
    for first in range(ROUNDS):
        numbers = iter(range(first, count, ROUNDS))
        await asyncio.gather(*(work(numbers) for _ in range(WORKERS)))
        await until(lambda: len(asyncio.all_tasks()) == 1)
        samples.append(footprint())
    faults, left = (sum(done[plan] for plan in plans) for plans in (FAULTS, LEAVING))
    seconds = time.monotonic() - start
    print(f"{done.total():,} requests in {seconds:.0f} s: {faults:,} faults, {left:,} left early")
    print("  MB after each round:", *(f"{memory / MB:.1f}" for memory, _ in samples))
    print("  descriptors:", *(descriptors for _, descriptors in samples))
    assert samples[-1][0] - samples[1][0] < GROWTH_ALLOWED, "memory grows"
    # The pool keeps at most one connection for each worker.
    assert samples[-1][1] < 2 * WORKERS, "descriptors leak"


async def slow_consumer(place):
    """The server has 125 MB ready, and the consumer is often away for longer than the timeout."""
    generation = generate(model_at(place, idle_timeout=1), "flood", 0)
    before = footprint()[0]
    for _ in range(4):
        await anext(generation)
        await asyncio.sleep(1.5)
        for _ in range(6):
            await anext(generation)
    growth = footprint()[0] - before
    assert growth < GROWTH_ALLOWED, "the reply piles up"
    assert len((await generation.output()).text) > FLOOD_DELTAS * len(FLOOD_DELTA)
    print(f"slow consumer: {growth / MB:.1f} MB of growth in 6 s, no timeout")


def footprint():
    gc.collect()
    return psutil.Process().memory_info().rss, psutil.Process().num_fds()


async def soak(streams=2000, requests=100_000):
    pipes = dict.fromkeys(["stdin", "stdout"], asyncio.subprocess.PIPE)
    command = sys.executable, "-m", "tests.soak", "serve"
    server = await asyncio.create_subprocess_exec(*command, **pipes)
    complaints = []
    asyncio.get_running_loop().set_exception_handler(lambda _, context: complaints.append(context))
    try:
        async with asyncio.timeout(SECONDS):
            place = SimpleNamespace(url=(await server.stdout.readline()).decode().strip())
            models = [model_at(place, speaker, connect_timeout=60) for speaker in SPEAKERS]
            models += [myco.with_retry(model, myco.RetryPolicy(2, 0)) for model in models]
            await mixed_requests(models, requests)
            await many_at_once(models, streams)
            await slow_consumer(place)
    finally:
        server.stdin.close()
        await server.wait()
    assert not complaints, complaints[:3]


def main(*arguments):
    warnings.simplefilter("error")
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (10_000 if most < 0 else min(most, 10_000), most))
    if arguments == ("serve",):
        asyncio.run(serve())
        return
    before = footprint()[1]
    asyncio.run(soak(*map(int, arguments)))
    after = footprint()[1]
    print(f"descriptors before and after: {before}, {after}")
    assert after == before


if __name__ == "__main__":
    main(*sys.argv[1:])

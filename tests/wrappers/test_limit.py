"""`with_limit`."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import mycomodel as myco
from mycomodel.testing import Cut, HttpError, ScriptedModel, Stall, Turn
from tests.support import ASK


class Counter:
    """A model that notes how many of its calls run at once."""

    def __init__(self):
        self.running, self.most, self.lock = 0, 0, threading.Lock()

    def generate(self, history):
        async def events():
            with self.lock:
                self.running += 1
                self.most = max(self.most, self.running)
            await asyncio.sleep(0.005)
            with self.lock:
                self.running -= 1
            yield myco.TurnEnd(myco.TurnEndReason.END_TURN)

        return myco.Generation(events())


def test_the_limit_holds_across_threads_and_loops():
    model = myco.with_limit(counter := Counter(), concurrency=3)

    async def several():
        await asyncio.gather(*(model.generate(ASK).output() for _ in range(10)))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: asyncio.run(several()), range(4)))
    assert counter.most == 3


async def left_at_its_end(model):
    generation = model.generate(ASK)
    while not isinstance(await anext(generation), myco.TurnEnd | myco.GenerationFailure):
        pass
    return generation


async def dropped(model):
    await anext(model.generate(ASK))


async def closed(model):
    async with model.generate(ASK) as generation:
        await anext(generation)
    return generation


async def cancelled(model):
    generations = [model.generate(ASK) for _ in range(3)]  # Two of them are waiting.
    tasks = [asyncio.create_task(each.output()) for each in generations]
    await asyncio.sleep(0.01)
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    return generations


async def never_read(model):
    return model.generate(ASK)


@pytest.mark.parametrize(
    ("way", "step"),
    [
        *((left_at_its_end, step) for step in ("Hi", HttpError(), Turn("Hi", Cut()))),
        *((way, Turn("Hi", Stall())) for way in (dropped, closed, cancelled, never_read)),
    ],
)
async def test_every_way_out_frees_the_place(way, step, no_collector):
    model = myco.with_limit(ScriptedModel(lambda c: step if c.history == ASK else "Next"), 1)
    kept = await way(model)
    async with asyncio.timeout(5):
        assert (await model.generate([myco.UserMessage("And?")]).output()).text == "Next"
    if isinstance(kept, myco.Generation):
        await kept.aclose()


async def test_no_minute_has_more_starts_than_allowed(monkeypatch):
    clock, starts = [time.monotonic()], []

    async def sleep(seconds):
        clock[0] += max(seconds, 0)

    module = "mycomodel.wrappers.limit"
    monkeypatch.setattr(f"{module}.time", SimpleNamespace(monotonic=lambda: clock[0]))
    monkeypatch.setattr(
        f"{module}.asyncio", SimpleNamespace(sleep=sleep, wrap_future=asyncio.wrap_future)
    )
    model = myco.with_limit(ScriptedModel(lambda _: starts.append(clock[0]) or "OK"), per_minute=3)
    await asyncio.gather(*(model.generate(ASK).output() for _ in range(7)))
    assert [round(start - starts[0]) for start in starts] == [0, 0, 0, 60, 60, 60, 120]


@pytest.mark.parametrize("limits", [{}, {"concurrency": 0}, {"per_minute": 1.5}])
def test_a_limit_that_cannot_work_is_refused(limits):
    with pytest.raises((TypeError, ValueError), match=r"concurrency|per_minute"):
        myco.with_limit(ScriptedModel(), **limits)

"""An `auth_token` function never blocks the loop."""

import asyncio
import contextvars
import threading
from functools import partial

import pytest

import mycomodel as myco
from tests.support import ASK
from tests.support.client import HELLO, ask, model_at, result_of
from tests.support.server import PATIENCE, until

TENANT = contextvars.ContextVar("tenant")


class Cache:
    """Has no lock of its own, and waits for `gate` when it refreshes."""

    def __init__(self):
        self.token, self.refreshes, self.gate = None, 0, threading.Event()

    def get(self):
        if not self.token:
            self.refreshes += 1
            assert self.gate.wait(PATIENCE)
            self.token = "cached"
        return self.token


async def test_a_hundred_calls_refresh_a_cache_once_while_the_loop_runs(server):
    server.answer(HELLO)
    cache = Cache()
    models = [model_at(server, auth_token=cache.get) for _ in range(101)]
    first, *calls = [asyncio.create_task(result_of(model)) for model in models]
    await until(lambda: cache.refreshes)
    first.cancel()
    assert (await ask(server, HELLO, auth_token=lambda: "another")).text == "Hello"
    cache.gate.set()
    assert {output.text for output in await asyncio.gather(*calls)} == {"Hello"}
    assert cache.refreshes == 1


async def test_it_sees_the_callers_context_also_when_blocking(server):
    server.answer(HELLO)
    model = model_at(server, auth_token=TENANT.get)
    TENANT.set("one")
    await result_of(model)
    TENANT.set("two")
    await asyncio.to_thread(lambda: myco.blocking(model).generate(ASK).output())
    assert [r.headers["authorization"] for r in server.requests] == ["Bearer one", "Bearer two"]


async def test_it_does_not_hold_up_other_blocking_calls(server):
    def text_with(token):
        return myco.blocking(model_at(server, auth_token=token)).generate(ASK).output().text

    server.answer(HELLO)
    assert await asyncio.to_thread(text_with, lambda: text_with("inner")) == "Hello"
    assert [r.headers["authorization"] for r in server.requests] == ["Bearer inner", "Bearer Hello"]


async def fetch(token="async"):
    return token


class Fetcher:
    async def __call__(self):
        return "async"


@pytest.mark.parametrize("function", [fetch, partial(fetch, "async"), Fetcher()])
async def test_an_async_function_needs_no_thread(server, function, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(threading.Thread, "start")
        await ask(server, HELLO, auth_token=function)
    assert server.requests[0].headers["authorization"] == "Bearer async"


async def test_a_function_may_return_a_coroutine(server):
    await ask(server, HELLO, auth_token=lambda: fetch("later"))
    assert server.requests[0].headers["authorization"] == "Bearer later"


async def test_an_iterator_that_has_run_out(server):
    failure = await ask(server, HELLO, auth_token=iter([]).__next__)
    assert isinstance(failure, myco.AuthenticationError)
    assert "StopIteration" in str(failure)

"""Every way of leaving a stream closes its socket: at each stage, and through each wrapper."""

import asyncio
import os

import pytest

import mycomodel as myco
from tests.support import ASK, outcome
from tests.support.client import HELLO, UNFINISHED, events_of, model_at, stall_at
from tests.support.replies import CHAT
from tests.support.server import END, chunk, error, head, until

pytestmark = pytest.mark.usefixtures("no_collector")


class Relay:
    """A model as a user would write one."""

    def __init__(self, model):
        self.model = model

    def generate(self, history):
        async def events():
            async for event in self.model.generate(history):
                yield event

        return myco.Generation(events())


class Rewrap(Relay):
    def generate(self, history):
        return myco.Generation(self.model.generate(history))


WRAPPERS = {
    "plain": lambda model: model,
    "retry": myco.with_retry,
    "fallback": lambda model: myco.with_fallback(model, model),
    "relay": Relay,
    "rewrap": Rewrap,
    "all": lambda model: myco.with_fallback(Relay(myco.with_retry(Rewrap(model))), model),
}


@pytest.fixture(params=WRAPPERS)
def wrap(request):
    return WRAPPERS[request.param]


async def texts(generation):
    return [text async for text in generation.text_deltas()]


READERS = {"events": events_of, "texts": texts, "output": myco.Generation.output}


async def start_reading(read, generation, has_stalled):
    reading = asyncio.create_task(read(generation))
    await until(has_stalled)
    await asyncio.sleep(0.002)
    return reading


@pytest.mark.parametrize("stage", ["connecting", "headers", "body"])
@pytest.mark.parametrize("how", ["cancel", "aclose"])
async def test_leaving_while_a_read_waits(server, wrap, stage, how):
    for read in READERS.values():
        settings, has_stalled = stall_at(stage, server)
        generation = wrap(model_at(server, **settings)).generate(ASK)
        reading = await start_reading(read, generation, has_stalled)
        if how == "cancel":
            reading.cancel()
        else:
            await asyncio.gather(generation.aclose(), generation.aclose())
        [result] = await asyncio.gather(reading, return_exceptions=True)
        await server.all_closed()
        if how == "cancel":
            assert reading.cancelled()
        else:
            cause = outcome(result) if read is events_of else result
            assert "closed" in str(cause)
            assert not reading.cancelling()
        with pytest.raises(myco.GenerateError, match="closed"):
            await generation.output()
        assert len(server.connections) == 1
        server.connections.clear()
        server.requests.clear()


@pytest.mark.parametrize("how", ["cancel", "aclose"])
async def test_leaving_at_each_turn_of_the_loop(server, wrap, how):
    server.answer(UNFINISHED)
    model = wrap(model_at(server))
    for turns in range(1, 16):
        reading = asyncio.create_task((generation := model.generate(ASK)).output())
        for _ in range(turns):
            await asyncio.sleep(0)
        reading.cancel() if how == "cancel" else await generation.aclose()
        await until(reading.done)
        assert reading.cancelled() if how == "cancel" else "closed" in str(reading.exception())
    await server.all_closed()


@pytest.mark.usefixtures("trusted")
async def test_leaving_at_each_turn_of_a_handshake_does_no_harm_to_the_next_call(tls_server):
    tls_server.answer([head(connection="close"), chunk(CHAT.says("Hello")) + END])
    model = model_at(tls_server)
    for turns in range(1, 20):
        reading = asyncio.create_task(model.generate(ASK).output())
        for _ in range(turns):
            await asyncio.sleep(0)
        reading.cancel()
        await asyncio.wait([reading])
        await tls_server.all_closed()
        assert (await model.generate(ASK).output()).text == "Hello"
        await tls_server.all_closed()


@pytest.mark.parametrize("how", ["cancel", "aclose"])
async def test_leaving_during_a_backoff(server, wrap, how, caplog):
    caplog.set_level("INFO")
    server.answer(error(503, retry_after="50"))
    generation = wrap(myco.with_retry(model_at(server))).generate(ASK)
    reading = await start_reading(events_of, generation, lambda: "retrying" in caplog.text)
    reading.cancel() if how == "cancel" else await generation.aclose()
    await until(reading.done)
    assert reading.cancelled() or "closed" in str(outcome(reading.result()))
    assert len(server.requests) == 1


async def by_break(model):
    async for _ in model.generate(ASK):
        break


async def by_break_from_text(model):
    async for _ in model.generate(ASK).text_deltas():
        break


async def by_del(model):
    generation = model.generate(ASK)
    await anext(generation)
    del generation


async def by_aclose(model):
    generation = model.generate(ASK)
    await anext(generation)
    await generation.aclose()
    assert await events_of(generation) == []
    return generation


async def by_with(model):
    async with model.generate(ASK) as generation:
        await anext(generation.text_deltas())
    return generation


async def by_aclose_of_an_unread_wrapper(model):
    generation = model.generate(ASK)
    await anext(generation)
    await myco.Generation(generation).aclose()
    return generation


async def by_cancel_while_away(model):
    async def read():
        async for _ in model.generate(ASK):
            task.cancel()
            await asyncio.Future()

    await asyncio.wait([task := asyncio.create_task(read())])
    return task


WAYS = [function for name, function in globals().items() if name.startswith("by_")]


@pytest.mark.parametrize("leave", WAYS)
async def test_leaving_between_reads(server, wrap, leave):
    server.answer(UNFINISHED)
    _still_held = await leave(wrap(model_at(server)))
    await server.all_closed()
    assert len(server.requests) == 1


async def test_aclose_reaches_a_users_generator_that_has_begun():
    async def events():
        try:
            yield myco.MessageStart()
        finally:
            closed.append(True)

    closed, source = [], events()
    await anext(source)
    await myco.Generation(source).aclose()
    assert closed


async def test_closing_before_the_first_read_sends_nothing(server, wrap):
    model = wrap(model_at(server))
    model.generate(ASK)
    await (generation := model.generate(ASK)).aclose()
    with pytest.raises(myco.GenerateError, match="closed"):
        await generation.output()
    assert not server.connections


async def test_closing_after_the_end_keeps_the_output(server, wrap):
    server.answer(HELLO)
    async with wrap(model_at(server)).generate(ASK) as generation:
        async for event in generation:
            if isinstance(event, myco.TurnEnd):
                break
    assert (await generation.output()).text == "Hello"


async def test_a_task_that_was_away_learns_of_the_close(server, wrap):
    server.answer(UNFINISHED)
    generation = wrap(model_at(server)).generate(ASK)
    first = await anext(generation)
    await asyncio.create_task(generation.aclose())
    assert "closed" in str(outcome([first, *await events_of(generation)]))


async def test_reading_on_after_a_timed_out_read_gives_a_failure(server, wrap):
    server.answer(UNFINISHED)
    generation = wrap(model_at(server)).generate(ASK)
    events = [await anext(generation) for _ in range(3)]
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(anext(generation), 0.001)
    assert "closed" in str(outcome([*events, await anext(generation)]))


async def test_a_second_reader_is_refused_and_does_no_harm(server):
    server.answer([go := asyncio.Event(), HELLO])
    generation = model_at(server).generate(ASK)
    reading = await start_reading(events_of, generation, lambda: server.requests)
    with pytest.raises(RuntimeError, match="already"):
        await generation.output()
    go.set()
    assert outcome(await reading).text == "Hello"


def open_descriptors():
    return len(os.listdir("/dev/fd"))


@pytest.mark.usefixtures("trusted")
@pytest.mark.parametrize("stage", ["upload", "TLS headers", "TLS body"])
async def test_closing_needs_no_help_from_the_server(server, tls_server, stage):
    def stop_reading(connection):
        connection.transport.pause_reading()
        stalled.append(open_descriptors())

    stalled, history = [], ASK
    if stage == "upload":
        server.on_connect, history = stop_reading, [myco.UserMessage("x" * 2**24)]
    else:
        server = tls_server
        server.answer([UNFINISHED if stage == "TLS body" else b"", stop_reading])
    generation = model_at(server).generate(history)
    reading = await start_reading(events_of, generation, lambda: stalled)
    await asyncio.sleep(0.05)
    await generation.aclose()
    await reading
    await until(lambda: open_descriptors() < stalled[0])

"""`blocking`. The server needs this thread's loop, so the calls come from other threads."""

import asyncio
import itertools
import os
import pickle
import signal
import sys
from asyncio import to_thread
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import mycomodel as myco
from tests.support import ASK, outcome, sse
from tests.support.client import (
    HELLO,
    UNFINISHED,
    events_of,
    model_at,
    stall_at,
    start_program,
    words_printed,
)
from tests.support.replies import CHAT
from tests.support.server import END, PATIENCE, chunk, error, head, response, until

pytestmark = pytest.mark.usefixtures("no_collector")
posix = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and signals")


@pytest.fixture
def model(server):
    return myco.blocking(model_at(server))


def text_of(model, history=ASK):
    return model.generate(history).output().text


async def test_it_gives_the_same_events(server, speaker):
    body = speaker.says(*"Hello" * 10)
    server.answer([head(), [(chunk(line), 0.0002) for line in body.splitlines(True)], END])
    expected = await events_of(model_at(server, speaker).generate(ASK))
    model = myco.blocking(model_at(server, speaker))
    assert await to_thread(list, generation := model.generate(ASK)) == expected
    assert generation.output() is generation.output()


async def test_it_keeps_its_connection(server, model):
    server.answer(HELLO)
    for _ in range(3):
        assert await to_thread(list, model.generate(ASK).text_deltas()) == ["Hello"]
    assert len(server.connections) == 1


async def test_a_failure_is_an_event_and_is_raised_by_the_helpers(server, model):
    server.answer(error(429))
    [failure] = await to_thread(list, model.generate(ASK))
    assert failure.retryable
    for read in (lambda: text_of(model), lambda: list(model.generate(ASK).text_deltas())):
        with pytest.raises(myco.RateLimitError):
            await to_thread(read)


async def test_threads_get_their_own_replies(server, model):
    def ask_all():
        with ThreadPoolExecutor(8) as threads:
            return list(threads.map(lambda n: text_of(model, [myco.UserMessage(n)]), numbers))

    server.answer(lambda c: response(CHAT.says(*c.request.json["messages"][0]["content"])))
    numbers = [str(number) for number in range(100)]
    assert await to_thread(ask_all) == numbers


async def test_inside_a_running_loop(server, model):
    async def cell():
        return text_of(model)

    server.answer(HELLO)
    assert await to_thread(asyncio.run, cell()) == "Hello"


async def test_it_pickles_and_wraps_other_wrappers(server):
    server.answer(HELLO, error(500), HELLO)
    model = myco.blocking(myco.with_retry(model_at(server), myco.RetryPolicy(2, 0)))
    assert await to_thread(text_of, model) == "Hello"
    assert await to_thread(text_of, pickle.loads(pickle.dumps(model))) == "Hello"


async def test_a_slow_consumer_holds_the_server_back(server, model):
    flood = chunk(sse(CHAT.delta("x" * 2**16)))
    server.answer([UNFINISHED, itertools.repeat([flood, 0], 2000)])
    with model.generate(ASK) as generation:
        await to_thread(next, generation)
        assert await server.sent_until_held_back() < 2**25


def by_break(model):
    for _ in model.generate(ASK):
        break


def by_break_from_text(model):
    for _ in model.generate(ASK).text_deltas():
        break


def by_del(model):
    next(model.generate(ASK))


def by_with(model):
    with model.generate(ASK) as generation:
        next(generation)
    assert list(generation) == []
    with pytest.raises(myco.GenerateError, match="closed"):
        generation.output()
    return generation


@pytest.mark.parametrize("leave", [by_break, by_break_from_text, by_del, by_with])
@pytest.mark.parametrize("wrap", [lambda model: model, myco.with_retry, myco.with_fallback])
async def test_leaving_closes_the_socket(server, wrap, leave):
    server.answer(UNFINISHED)
    _still_held = await to_thread(leave, myco.blocking(wrap(model_at(server))))
    await server.all_closed()
    assert len(server.requests) == 1


@pytest.mark.parametrize("stage", ["connecting", "headers", "body"])
async def test_closing_from_another_thread(server, stage):
    settings, has_stalled = stall_at(stage, server)
    generation = myco.blocking(model_at(server, **settings)).generate(ASK)
    reading = asyncio.create_task(to_thread(list, generation))
    await until(has_stalled)
    generation.close()
    assert "closed" in str(outcome(await reading))
    await server.all_closed()


async def test_a_token_function_cannot_wedge_or_end_the_background_loop(server, model):
    def leave():
        raise SystemExit

    async def nested():
        return text_of(model)

    server.answer(HELLO)
    with pytest.raises(myco.AuthenticationError, match="inside another blocking call"):
        await to_thread(text_of, myco.blocking(model_at(server, auth_token=nested)))
    leaving = myco.blocking(model_at(server, auth_token=leave))
    await to_thread(pytest.raises, SystemExit, text_of, leaving)
    assert await to_thread(text_of, model) == "Hello"


@pytest.mark.skipif(
    (3, 12) <= sys.version_info < (3, 12, 3), reason="these start no thread after the main one ends"
)
async def test_a_script_ends_quietly_whatever_it_leaves_running(server):
    server.answer(UNFINISHED, response(CHAT.says("Hello"), connection="close"))
    source = """
        import atexit

        def ask(url=sys.argv[1]):
            named = myco.connect("llamacpp", "m", base_url=url.replace("127.0.0.1", "localhost"))
            print(myco.blocking(named).generate(ASK).output().text)

        atexit.register(ask)
        next(left_open := myco.blocking(model).generate(ASK))
        threading.Thread(target=lambda: (threading.main_thread().join(), ask())).start()
    """
    assert await words_printed(await start_program(source, server.url)) == ["Hello"] * 2


@posix
async def test_ctrl_c_closes_the_socket(server):
    server.answer(UNFINISHED, HELLO)
    source = """
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        generation = myco.blocking(model).generate(ASK)
        try:
            for text in generation.text_deltas():
                print(text)
        except KeyboardInterrupt:
            sys.stdin.read()
        print(*(type(event).__name__ for event in generation))
        print(myco.blocking(model).generate(ASK).output().text)
    """
    program = await start_program(source, server.url)
    try:
        await asyncio.wait_for(program.stdout.readline(), PATIENCE)
        await until(lambda: psutil.Process(program.pid).status() == psutil.STATUS_SLEEPING)
        await asyncio.sleep(0.05)
        program.send_signal(signal.SIGINT)
        await server.all_closed()
    finally:
        program.stdin.close()
        printed = await words_printed(program)
    assert printed == ["GenerationFailure", "Hello"]


@posix
async def test_a_child_works_after_a_fork_and_leaves_its_parents_connections_alone(server):
    def finish_the_first(_):
        server.connections[0].transport.write(chunk(sse(CHAT.delta("lo"), *CHAT.end())) + END)
        return HELLO

    server.answer(UNFINISHED, HELLO, HELLO, finish_the_first)
    source = """
        import gc
        model = myco.blocking(model)
        next(begun := model.generate(ASK))
        print(model.generate(ASK).output().text)
        if not (child := os.fork()):
            print(model.generate(ASK).output().text)
            try:
                begun.output()
            except RuntimeError:
                print("refused")
            del begun
            gc.collect()
            sys.exit()
        print(os.waitpid(child, 0)[1], model.generate(ASK).output().text, begun.output().text)
    """
    printed = await words_printed(await start_program(source, server.url))
    assert printed == ["Hello", "Hello", "refused", "0", "Hello", "Hello"]
    assert len(server.connections) == 3


@posix
async def test_a_childs_copy_of_a_socket_does_not_keep_it_open(server):
    server.answer(UNFINISHED)
    source = """
        with myco.blocking(model).generate(ASK) as generation:
            next(generation)
            child = os.fork()
            if not child:
                sys.stdin.read()
                os._exit(0)
        print(os.waitpid(child, 0)[1])
    """
    program = await start_program(source, server.url)
    try:
        await until(lambda: server.requests)
        await server.all_closed()
    finally:
        program.stdin.close()
        printed = await words_printed(program)
    assert printed == ["0"]


async def test_a_second_thread_that_reads_gets_an_error(server):
    server.answer(UNFINISHED)
    generation = myco.blocking(model_at(server)).generate(ASK)
    readers = [asyncio.create_task(asyncio.to_thread(generation.output)) for _ in range(2)]
    [second], [first] = await asyncio.wait(readers, return_when=asyncio.FIRST_COMPLETED)
    assert "already reading" in str(second.exception())
    await asyncio.to_thread(generation.close)
    with pytest.raises(myco.GenerateError, match="closed"):
        await first


async def test_under_gevent_it_fails_at_once_and_says_why(server):
    source = """
        import warnings
        warnings.simplefilter("ignore")  # gevent objects to being patched in after ssl is loaded.
        from gevent import monkey
        monkey.patch_all()
        try:
            myco.blocking(model)
        except RuntimeError as error:
            print("gevent" in str(error))
    """
    assert await words_printed(await start_program(source, server.url)) == ["True"]

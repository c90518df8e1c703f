"""The caller's side of the wire tests."""

import asyncio
import sys
import textwrap
from pathlib import Path

import mycomodel as myco
from tests.support import ASK, config, outcome
from tests.support.replies import CHAT
from tests.support.server import PATIENCE, chunk, head, response

HELLO = response(CHAT.says("Hello"))
UNFINISHED = head() + chunk(CHAT.stream(CHAT.text("Hel")))

_PRELUDE = """
import asyncio, os, sys, threading
import mycomodel as myco
model = myco.connect("llamacpp", "m", base_url=sys.argv[1])
ASK = [myco.UserMessage("Hi")]
"""


def model_at(server, speaker=CHAT, session=None, **settings):
    settings = {"base_url": server.url, "idle_timeout": 2 * PATIENCE} | settings
    return myco.new(config(speaker.protocol, **settings), session=session)


async def events_of(generation):
    async with asyncio.timeout(PATIENCE):
        return [event async for event in generation]


async def result_of(model, history=ASK, **options):
    """The output or the error of one call, which must keep the rules of every stream."""
    return outcome(await events_of(model.generate(history, **options)))


async def ask(server, script, speaker=CHAT, **settings):
    server.answer(script)
    return await result_of(model_at(server, speaker, **settings))


def stall_at(stage, server):
    """Settings for a model that will stall there, and a check for when it has."""
    if stage == "connecting":  # A TLS handshake that gets no answer.
        server.on_connect = ()
        url = server.url.replace("http", "https")
        return {"base_url": url}, lambda: any(c.received for c in server.connections)
    server.answer({"headers": (), "body": UNFINISHED}[stage])
    return {}, lambda: server.requests


async def start_program(source, url):
    """A new interpreter that shows every warning, with `model` and `ASK` defined."""
    # Python itself objects to any fork once there is a second thread.
    flags = ["-X", "dev", "-W", "ignore:This process:DeprecationWarning"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], asyncio.subprocess.PIPE)
    code = _PRELUDE + textwrap.dedent(source)
    root = Path(__file__).parents[2]
    return await asyncio.create_subprocess_exec(
        sys.executable, *flags, "-u", "-c", code, url, cwd=root, **pipes
    )


async def words_printed(program):
    """What a program prints from here on. It must end well and complain of nothing."""
    try:
        program.stdin.close()
        out, err = await asyncio.wait_for(program.communicate(), 2 * PATIENCE)
    finally:
        if program.returncode is None:
            program.kill()
            await program.wait()
    complaints = [line for line in err.decode().splitlines() if not line.startswith("Executing <")]
    assert (program.returncode, "\n".join(complaints)) == (0, ""), err.decode()
    return out.decode().split()

"""The chat backend, under real uvicorn with uvloop."""

import asyncio
import json
import os
import socket
import sys
from pathlib import Path

import aiohttp
import pytest

from tests.support.client import HELLO, UNFINISHED
from tests.support.server import Server, until

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
async def served():
    """The provider, and a browser's session with the backend."""
    async with Server() as provider:
        with socket.create_server(("127.0.0.1", 0)) as listening:
            command = [sys.executable, "-m", "uvicorn", "chat_server:app", "--loop", "uvloop"]
            command += [
                "--app-dir",
                EXAMPLES,
                "--fd",
                str(listening.fileno()),
                "--log-level",
                "warning",
            ]
            settings = {"MYCO_EXAMPLE_BASE_URL": provider.url, "MYCO_EXAMPLE_MODEL": "m"}
            backend = await asyncio.create_subprocess_exec(
                *command,
                env=os.environ | settings,
                pass_fds=[listening.fileno()],
                stderr=asyncio.subprocess.PIPE,
            )
            try:
                async with aiohttp.ClientSession(
                    f"http://127.0.0.1:{listening.getsockname()[1]}"
                ) as browser:
                    yield provider, browser
            finally:
                backend.terminate()
                assert (await backend.communicate())[1] == b""


async def test_a_disconnect_closes_the_upstream_socket_and_the_chat_goes_on(served):
    provider, browser = served
    provider.answer(UNFINISHED, HELLO)
    async with browser.post("/chats/a", json={"text": "Hi"}) as leaving:
        while b"text_delta" not in await leaving.content.readline():
            pass
        leaving.close()
    await until(lambda: provider.connections[0].closed)

    async with browser.post("/chats/a", json={"text": "Again"}) as staying:
        events = [json.loads(line[5:]) async for line in staying.content if line.strip()]
    assert {"type": "text_delta", "index": 0, "delta": "Hello"} in events
    assert events[-1]["type"] == "turn_end"
    async with browser.get("/chats/a") as stored:
        assert [each["content"] for each in await stored.json()] == ["Hi", "Hel", "Again", "Hello"]

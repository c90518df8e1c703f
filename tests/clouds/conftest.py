import os

import pytest

from mycomodel.testing import FakeProvider
from tests.auth.conftest import no_real_credentials  # noqa: F401
from tests.support.server import Server


@pytest.fixture(autouse=True)
def no_settings_for_the_sdks(monkeypatch):
    prefixes = ("ANTHROPIC_", "AZURE_", "GEMINI_", "OPENAI_")
    for name in list(os.environ):
        if name.startswith(prefixes) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
async def server():
    async with Server() as server:
        server.root = server.url.removesuffix("/v1")
        yield server


@pytest.fixture(scope="module")
def running_fake():
    with FakeProvider() as provider:
        yield provider


@pytest.fixture
def fake(running_fake):
    running_fake.requests.clear()
    running_fake.play(lambda _: "OK")
    return running_fake

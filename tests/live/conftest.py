"""Each server starts once, when a test first needs it."""

from contextlib import ExitStack

import pytest

import mycomodel as myco
from examples.local_servers import llamacpp, ollama
from examples.local_servers.downloads import DownloadRefusedError

from .endpoints import Endpoint, Server

REFUSALS = pytest.StashKey[list[str]]()


def serve_or_skip(module, config):
    with ExitStack() as stack:
        try:
            base_url = stack.enter_context(module.serve())
        except DownloadRefusedError as error:
            config.stash.setdefault(REFUSALS, []).append(str(error))
            pytest.skip(str(error))
        yield base_url


def pytest_terminal_summary(terminalreporter, config):
    if refusals := config.stash.get(REFUSALS, []):
        title = "LIVE TESTS WERE SKIPPED: A DOWNLOAD WAS REFUSED"
        terminalreporter.section(title, sep="!", red=True, bold=True)
        for refusal in refusals:
            terminalreporter.line(refusal)


@pytest.fixture(scope="session")
def ollama_url(pytestconfig):
    yield from serve_or_skip(ollama, pytestconfig)


@pytest.fixture(scope="session")
def llamacpp_url(pytestconfig):
    yield from serve_or_skip(llamacpp, pytestconfig)


@pytest.fixture(params=["ollama", "llamacpp"])
def server(request):
    return Server(request.param, request.getfixturevalue(f"{request.param}_url"))


@pytest.fixture(params=list(myco.Protocol), ids=lambda protocol: protocol.value)
def protocol(request):
    return request.param


@pytest.fixture
def endpoint(server, protocol):
    """Each server, on each protocol."""
    return Endpoint(server, protocol)


@pytest.fixture
def llamacpp_endpoint(llamacpp_url, protocol):
    """llama.cpp alone, on each protocol."""
    return Endpoint(Server("llamacpp", llamacpp_url), protocol)

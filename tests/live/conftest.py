"""Each server starts once, when a test first needs it."""

from contextlib import ExitStack

import pytest

from examples.local_servers import llamacpp, ollama
from examples.local_servers.downloads import DownloadRefusedError

from .endpoints import PROTOCOLS, Endpoint, Server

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


def running(request, name):
    return Server(name, request.getfixturevalue(f"{name}_url"))


@pytest.fixture(params=list(PROTOCOLS))
def server(request):
    return running(request, request.param)


@pytest.fixture(
    params=[(name, protocol) for name in PROTOCOLS for protocol in PROTOCOLS[name]], ids="-".join
)
def endpoint(request):
    """Each server, on each of its protocols."""
    name, protocol = request.param
    return Endpoint(running(request, name), protocol)


@pytest.fixture(params=ollama.PROTOCOLS, ids=str)
def ollama_endpoint(request):
    return Endpoint(running(request, "ollama"), request.param)


@pytest.fixture(params=llamacpp.PROTOCOLS, ids=str)
def llamacpp_endpoint(request):
    return Endpoint(running(request, "llamacpp"), request.param)

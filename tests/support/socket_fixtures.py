import asyncio
import gc
import os
import ssl

import pytest
import trustme
import uvloop

from mycomodel.transport.environment import certificate_places, tls_context
from tests.support.replies import SPEAKERS
from tests.support.server import Server, until


def pytest_asyncio_loop_factories():
    return {"asyncio": asyncio.new_event_loop, "uvloop": uvloop.new_event_loop}


@pytest.fixture(autouse=True)
async def nothing_left_behind(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    complaints = []
    asyncio.get_running_loop().set_exception_handler(lambda _, context: complaints.append(context))
    yield
    await until(lambda: len(asyncio.all_tasks()) == 1)
    assert not complaints


@pytest.fixture
def no_collector():
    """Closing must not wait for the cycle collector."""
    gc.disable()
    yield
    gc.enable()


@pytest.fixture(params=SPEAKERS, ids=lambda speaker: speaker.protocol.value)
def speaker(request):
    return request.param


@pytest.fixture
async def server():
    async with Server() as server:
        yield server


@pytest.fixture
async def other():
    async with Server() as server:
        yield server


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def server_context(authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", "model.invalid").configure_cert(context)
    return context


@pytest.fixture
async def tls_server(server_context):
    async with Server(server_context) as server:
        yield server


@pytest.fixture(params=["direct", "fallback"])
def tls_engine(request, trusted):
    """Each of aiofastnet's engines. uv's Python, with its built-in OpenSSL, gets the second."""
    context = tls_context(certificate_places())
    context._aiofastnet_force_fallback_ssl = request.param == "fallback"


@pytest.fixture
def trusted(authority, tmp_path, monkeypatch):
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))

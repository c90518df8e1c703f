"""TLS and proxies. Only the proxy here ever sees the made-up host, and it resolves nothing."""

import asyncio
import base64
import sys
from contextlib import suppress

import pytest
from yarl import URL

import mycomodel as myco
from mycomodel.transport.environment import proxy_for
from tests.support.client import HELLO, ask, start_program, words_printed
from tests.support.server import close, error

CREDENTIALS = "user:p%40ssword"
BASIC = "Basic " + base64.b64encode(b"user:p@ssword").decode()


class Proxy:
    """Relays plain requests to one server and CONNECT tunnels to another."""

    def __init__(self, plain, secure):
        self.heads = []
        self._ports = {False: plain.port, True: secure.port}

    async def relay(self, reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        self.heads.append(head.decode())
        tunnel = head.startswith(b"CONNECT")
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._ports[tunnel])
        if tunnel:
            writer.write(b"HTTP/1.1 200 Connected\r\n\r\n")
        else:
            far_writer.write(head)
        await asyncio.gather(self._pipe(reader, far_writer), self._pipe(far_reader, writer))

    async def _pipe(self, reader, writer):
        with suppress(OSError):
            while data := await reader.read(2**16):
                writer.write(data)
        writer.close()


@pytest.fixture
async def proxy(server, tls_server):
    proxy = Proxy(server, tls_server)
    listener = await asyncio.start_server(proxy.relay, "127.0.0.1", 0)
    proxy.address = f"127.0.0.1:{listener.sockets[0].getsockname()[1]}"
    yield proxy
    listener.close()


async def test_an_unknown_authority_is_refused(tls_server):
    error = await ask(tls_server, HELLO)
    assert (type(error), error.retryable, tls_server.requests) == (myco.NetworkError, False, [])
    assert "SSL_CERT_FILE" in str(error)


@pytest.mark.usefixtures("trusted")
async def test_ssl_cert_file_is_honoured_and_the_name_is_still_checked(tls_server):
    assert (await ask(tls_server, HELLO)).text == "Hello"
    error = await ask(tls_server, HELLO, base_url=tls_server.url.replace("127.0.0.1", "localhost"))
    assert "certificate" in str(error)
    assert len(tls_server.requests) == 1


async def test_https_to_a_plain_server_says_so(server):
    server.on_connect = error(400)
    found = await ask(server, (), base_url=server.url.replace("http", "https"))
    assert (type(found), found.retryable) == (myco.NetworkError, False)
    assert "scheme" in str(found)


@pytest.mark.usefixtures("trusted")
@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("given_by", ["setting", "{}_proxy", "{}_PROXY", "ALL_PROXY"])
async def test_a_request_goes_through_a_proxy(
    server, tls_server, proxy, scheme, given_by, monkeypatch
):
    settings = {"base_url": f"{scheme}://model.invalid/v1", "auth_token": "the-token"}
    if given_by == "setting":
        settings["proxy"] = f"http://{CREDENTIALS}@{proxy.address}"
    else:
        name = given_by.format(scheme if given_by.islower() else scheme.upper())
        monkeypatch.setenv(name, f"{CREDENTIALS}@{proxy.address}")
    origin = tls_server if scheme == "https" else server
    assert (await ask(origin, HELLO, **settings)).text == "Hello"
    [head], [request] = proxy.heads, origin.requests
    assert BASIC in head
    assert request.headers["authorization"] == "Bearer the-token"
    if scheme == "https":
        assert head.startswith("CONNECT model.invalid:443 ")
        assert "the-token" not in head
        assert "proxy-authorization" not in request.headers
    else:
        assert head.startswith("POST http://model.invalid/v1/chat/completions ")


@pytest.mark.usefixtures("trusted")
async def test_a_proxy_that_speaks_tls(tls_server):
    settings = {"base_url": "http://model.invalid/v1", "proxy": tls_server.url.removesuffix("/v1")}
    assert (await ask(tls_server, HELLO, **settings)).text == "Hello"


@pytest.mark.usefixtures("tls_engine")
async def test_a_tunnel_through_a_proxy_that_speaks_tls(tls_server, proxy, server_context):
    async with await asyncio.start_server(proxy.relay, "127.0.0.1", 0, ssl=server_context) as outer:
        address = f"https://127.0.0.1:{outer.sockets[0].getsockname()[1]}"
        for _ in range(2):
            reply = await ask(tls_server, HELLO, base_url="https://model.invalid/v1", proxy=address)
            assert reply.text == "Hello"
        assert len(tls_server.connections) == 1
        close(tls_server.connections[0])


@pytest.mark.usefixtures("trusted")
async def test_the_name_is_checked_in_a_tunnel(tls_server, proxy):
    settings = {"base_url": "https://other.invalid/v1", "proxy": f"http://{proxy.address}"}
    assert "certificate" in str(await ask(tls_server, HELLO, **settings))
    assert not tls_server.requests


PYTHONS = {
    "built-in OpenSSL": "import _ssl; vars(_ssl).pop('__file__', None)",  # As uv's Python has it.
    "no aiofastnet": "sys.modules['aiofastnet'] = None",
    "truststore": "import truststore; truststore.inject_into_ssl()",
}


@pytest.mark.usefixtures("trusted")
@pytest.mark.parametrize("python", PYTHONS)
async def test_certificates_are_checked_on_any_python(tls_server, python):
    if python == "truststore" and sys.platform != "linux":
        pytest.skip("the system's own store does not read SSL_CERT_FILE")
    tls_server.answer(HELLO)
    source = f"""
        {PYTHONS[python]}

        def ask(url):
            try:
                model = myco.connect("llamacpp", "m", base_url=url)
                print(asyncio.run(model.generate(ASK).output()).text)
            except myco.NetworkError as error:
                print("certificate" in str(error))

        ask(sys.argv[1])
        ask(sys.argv[1].replace("127.0.0.1", "localhost"))
        os.environ["SSL_CERT_FILE"] = os.devnull
        ask(sys.argv[1])
    """
    printed = await words_printed(await start_program(source, tls_server.url))
    assert (printed, len(tls_server.requests)) == (["Hello", "True", "True"], 1)


@pytest.mark.usefixtures("trusted")
async def test_certificates_are_loaded_once(tls_server):
    tls_server.answer(HELLO)
    source = """
        import gc, ssl
        for _ in range(2):
            model = myco.connect("llamacpp", "m", base_url=sys.argv[1])
            asyncio.run(model.generate(ASK).output())
        contexts = [each for each in gc.get_objects() if type(each) is ssl.SSLContext]
        print(sum(bool(context.get_ca_certs()) for context in contexts))
        print("set_default_verify_paths" in vars(ssl.SSLContext))
    """
    assert await words_printed(await start_program(source, tls_server.url)) == ["1", "False"]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_the_environment_never_applies_to_loopback(server, proxy, host, monkeypatch):
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, f"http://{proxy.address}")
    url = server.url.replace("127.0.0.1", host)
    assert (await ask(server, HELLO, base_url=url)).text == "Hello"
    assert not proxy.heads
    await ask(server, HELLO, base_url=url, proxy=f"http://{proxy.address}")
    assert proxy.heads


def test_which_hosts_go_direct(monkeypatch):
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:9")
    monkeypatch.setenv("no_proxy", ".inside.invalid")
    for host in ("[::1]", "127.8.8.8", "0.0.0.0", "a.localhost", "a.inside.invalid"):
        assert proxy_for(URL(f"http://{host}")) is None
    for host in ("notlocalhost", "localhost.invalid"):
        assert proxy_for(URL(f"http://{host}")) == "http://127.0.0.1:9"


@pytest.mark.parametrize(
    ("entry", "direct", "proxied"),
    [
        ("10.0.0.0/8", "10.1.2.3:8000", "11.0.0.1"),
        ("192.168.1.7/24", "192.168.1.200", "192.168.2.7"),
        ("fd00::/8", "[fd00::1]", "10.0.0.1"),
        ("[fd00::]/8", "[fd12::1]:8000", "[fe80::1]"),
        ("fd00::80", "[fd00::80]", "[fd00::]"),
        ("[fd00::1]:8000", "[fd00::1]:8000", "[fd00::1]:9000"),
        ("*.corp.invalid", "a.b.corp.invalid", "notcorp.invalid"),
        ("*.Corp.invalid:8000", "a.corp.invalid:8000", "a.corp.invalid"),
        ("corp.invalid", "a.corp.invalid.", "corp.invalid.other.invalid"),
        ("10.0.0.0/99, ,junk/ 10.0.0.0/8", "10.0.0.1", "a.invalid"),
    ],
)
def test_no_proxy(entry, direct, proxied, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:9")
    monkeypatch.setenv("NO_PROXY", f"first.invalid, {entry}")
    assert proxy_for(URL(f"http://{direct}")) is None
    assert proxy_for(URL(f"http://{proxied}")) == "http://127.0.0.1:9"


@pytest.mark.parametrize(
    ("script", "retryable"), [(error(407, BASIC), False), (error(502), True), (close, True)]
)
@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_a_proxy_that_refuses(server, scheme, script, retryable, monkeypatch):
    monkeypatch.setenv("all_proxy", f"http://{CREDENTIALS}@127.0.0.1:{server.port}")
    found = await ask(server, script, base_url=f"{scheme}://model.invalid/v1")
    assert found.retryable is retryable
    assert "ssword" not in str(found)
    assert BASIC[6:] not in str(found)


@pytest.mark.parametrize(
    "form",
    [
        "socks5://user:password@127.0.0.1:{}",
        "http://user:password@[127.0.0.1:{}",
        "http://user:password@127.0.0.1:{}x",
        "http://user:password#@127.0.0.1:{}",
        "http://user:password🍄@127.0.0.1:{}",
    ],
)
async def test_a_proxy_variable_that_cannot_be_used(server, form, monkeypatch):
    monkeypatch.setenv("all_proxy", form.format(server.port))
    found = await ask(server, close, base_url="https://model.invalid/v1")
    assert isinstance(found, myco.NetworkError)
    assert "proxy" in str(found)
    assert "password" not in str(found)
    assert (found.retryable, server.connections) == (False, [])

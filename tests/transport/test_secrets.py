"""No secret shows anywhere, or goes anywhere but to its own server."""

import asyncio
import base64
import json
import logging
import traceback

import aiohttp
import pytest

import mycomodel as myco
from tests.support import ASK, config
from tests.support.client import HELLO, UNFINISHED, ask, events_of, model_at, result_of, stall_at
from tests.support.replies import CHAT, CLAUDE, SPEAKERS
from tests.support.server import chunk, close, error, head, reset, response, until

SECRET = "zq7Kx/9w+Vj4" * 12  # So that any piece of it can be recognised.
QUOTED = SECRET.replace("/", "%2F").replace("+", "%2B")
BASIC = base64.b64encode(f"user:{SECRET}".encode()).decode()


async def token():
    return SECRET


PLACES = {
    "token": lambda url: {"auth_token": f" {SECRET}\n"},
    "function": lambda url: {"auth_token": lambda: SECRET},
    "async function": lambda url: {"auth_token": token},
    "header": lambda url: {"headers": {"x-secret": f"Bearer {SECRET}"}},
    "query": lambda url: {"base_url": f"{url}?key={QUOTED}"},
    "userinfo": lambda url: {"base_url": url.replace("//", f"//user:{QUOTED}@")},
    "proxy": lambda url: {"proxy": url.replace("//", f"//user:{QUOTED}@").removesuffix("/v1")},
}

# Each is given the part of the request that holds the secret.
ECHOES = {
    "message": lambda text: error(401, f"Wrong key: {text}"),
    "long message": lambda text: error(400, text * 30),
    "plain body": lambda text: response(text.encode(), 500, "text/plain"),
    "cut JSON": lambda text: response(json.dumps({"echo": text})[:-1].encode(), 500),
    "lost body": lambda text: [head(500) + chunk(text[:60].encode()), close],
    "code": lambda text: response(json.dumps({"error": {"code": text}}).encode(), 400),
    "in stream": lambda text: response(CHAT.stream(CHAT.text("So"), CHAT.error({"message": text}))),
    "request id": lambda text: error(500, x_request_id=text),
    "content type": lambda text: response(b"<html>", 200, text),
    "redirect": lambda text: error(307, location=f"/next?{text}"),
    "bad status line": lambda text: [f"{text}\r\n\r\n".encode(), close],
    "half a status line": lambda text: [f"{text[:60]}".encode(), close],
    "bad header": lambda text: [f"HTTP/1.1 200 OK\r\n\0{text}\r\n\r\n".encode(), close],
    "long header": lambda text: head(echo=text * 200),
    "half the headers": lambda text: [f"HTTP/1.1 200 OK\r\necho: {text}\r\n".encode(), close],
    "bad chunk": lambda text: [UNFINISHED + f"{text[:60]}\r\n".encode(), close],
    "reset": lambda text: reset,
}


def assert_hidden(*shown):
    text = "\n".join(shown)
    assert "zq7Kx" not in text
    assert BASIC[8:24] not in text


def everything_about(error):
    chain = [error, error.__cause__, error.__context__]
    return "".join(traceback.format_exception(error)) + repr([chain, vars(error)])


@pytest.mark.parametrize("echo", ECHOES)
async def test_a_server_that_echoes_a_secret(server, echo, caplog):
    def script(connection):
        request = connection.request
        parts = [request.line, *request.headers.values()]
        [text, *_] = [part for part in parts if "zq7Kx" in part or BASIC in part]
        return ECHOES[echo](text)

    caplog.set_level(logging.DEBUG)
    server.answer(script)
    for place in PLACES.values():
        model = model_at(server, **place(server.url))
        wrapped = myco.with_fallback(myco.with_retry(model, myco.RetryPolicy(2, 0)), model)
        generation = wrapped.generate(ASK)
        with pytest.raises(myco.GenerateError) as caught:
            await generation.output()
        assert_hidden(everything_about(caught.value), caplog.text, repr(generation))
    assert "falling back" in caplog.text or echo == "in stream"


@pytest.mark.parametrize("place", PLACES)
async def test_no_repr_and_no_network_error_shows_a_secret(server, place):
    model = model_at(server, **PLACES[place](server.url), idle_timeout=0.02)
    backend = model.config.backend_config
    wrappers = myco.with_retry(model), myco.with_fallback(model), myco.blocking(model)
    request = myco.Codec(model.config).request(ASK)
    assert_hidden(repr([model, model.config, request, *map(vars, wrappers)]), str(backend))
    assert_hidden(repr([*backend.__rich_repr__(), *model.config.__rich_repr__()]))
    assert_hidden(everything_about(await result_of(model)))


def library_locals(error):
    """What an error tracker collects, apart from the frames of this file."""
    shown, report = [], traceback.TracebackException.from_exception(error, capture_locals=True)
    while report:
        shown += [repr(frame.locals) for frame in report.stack if frame.filename != __file__]
        report = report.__cause__ or report.__context__
    assert shown
    return shown


@pytest.mark.parametrize("stage", ["connecting", "headers", "body"])
@pytest.mark.parametrize("how", ["cancel", "timeout", "own timeout"])
async def test_no_secret_is_in_a_tracebacks_locals(server, stage, how):
    async def read():
        try:
            async with deadline:
                await model.generate(ASK).output()
        except (asyncio.CancelledError, TimeoutError, myco.StreamTimeoutError) as error:
            return library_locals(error)

    for place in PLACES.values():
        settings, has_stalled = stall_at(stage, server)
        settings |= place(settings.get("base_url", server.url))
        if how == "own timeout":
            settings["idle_timeout"] = 0.01
        model, deadline = model_at(server, **settings), asyncio.timeout(None)
        reading = asyncio.create_task(read())
        if how != "own timeout":
            await until(has_stalled)
            await asyncio.sleep(0.002)
            reading.cancel() if how == "cancel" else deadline.reschedule(0)
        assert_hidden(*await reading)
        await server.all_closed()
        server.connections.clear()
        server.requests.clear()


async def test_no_secret_is_in_the_locals_of_an_unexpected_error(server):
    await (session := aiohttp.ClientSession()).close()
    with pytest.raises(RuntimeError, match="closed") as caught:
        await model_at(server, session=session, auth_token=SECRET).generate(ASK).output()
    assert_hidden(*library_locals(caught.value))


@pytest.mark.parametrize("mark", "#?/@")
def test_a_password_that_breaks_its_url_is_not_shown(mark):
    url = f"http://user:zq7Kx{mark}zq7Kx@127.0.0.1:9"
    assert_hidden(repr(myco.OpenAIBackendConfig(base_url=url, proxy=url)))


@pytest.mark.parametrize("bad", ["\r\nx: y", "\nx", "\rx", "\0"])
@pytest.mark.parametrize("place", ["token", "header", "name", "url", "proxy"])
def test_a_line_break_is_refused_unshown(place, bad):
    settings = {
        "token": {"auth_token": SECRET + bad},
        "header": {"headers": {"x-secret": SECRET + bad}},
        "name": {"headers": {SECRET + bad: "1"}},
        "url": {"base_url": f"http://127.0.0.1/?key={SECRET}{bad}"},
        "proxy": {"proxy": f"http://user:{QUOTED}{bad}@127.0.0.1"},
    }
    with pytest.raises(myco.ModelCreationError) as caught:
        myco.new(config(CHAT.protocol, **settings[place]))
    assert_hidden(everything_about(caught.value))


@pytest.mark.parametrize(
    "function", [lambda: f"{SECRET}\r\nx: y", SECRET.encode, lambda: None, lambda: 1 / 0]
)
async def test_a_token_function_that_fails(server, function):
    error = await ask(server, HELLO, auth_token=function)
    assert isinstance(error, myco.AuthenticationError)
    assert_hidden(everything_about(error))
    assert not server.connections


@pytest.mark.parametrize("speaker", SPEAKERS)
async def test_the_token_is_trimmed_and_asked_for_at_each_attempt(server, speaker):
    server.answer(error(500))
    model = model_at(server, speaker, auth_token=iter([" one\n", "two"]).__next__)
    await result_of(myco.with_retry(model, myco.RetryPolicy(2, 0)))
    name, scheme = ("x-api-key", "") if speaker is CLAUDE else ("authorization", "Bearer ")
    assert [r.headers[name] for r in server.requests] == [f"{scheme}one", f"{scheme}two"]


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
async def test_a_redirect_is_reported_and_not_followed(server, other, status):
    server.answer([head(status, location=other.url), chunk(b"Moved"), close])
    [failure] = await events_of(model_at(server, CLAUDE, auth_token=SECRET).generate(ASK))
    assert other.url in str(failure.cause)
    assert (failure.retryable, len(server.requests), other.connections) == (False, 1, [])


async def test_no_cookie_is_kept_and_no_netrc_is_read(server, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login user password hidden\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    by_name = server.url.replace("127.0.0.1", "localhost")  # aiohttp takes no cookie from an IP.
    for _ in range(2):
        await ask(server, response(CHAT.says("Hello"), set_cookie="a=b"), base_url=by_name)
    assert not server.requests[1].headers.keys() & {"cookie", "authorization"}

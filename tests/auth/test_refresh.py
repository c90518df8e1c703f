"""One refresh serves every caller, whatever becomes of the others."""

import asyncio
import sys
import threading

import pytest

import mycomodel as myco
from mycomodel.auth.aws import AwsAuth
from mycomodel.auth.google import GoogleAuth
from tests.auth.support import TOKEN, Issuer, static_session
from tests.support.client import start_program, words_printed
from tests.support.server import until


@pytest.fixture
def issuer():
    issuer = Issuer()
    issuer.gate.clear()
    yield issuer
    issuer.gate.set()


async def token_of(auth):
    return (await auth.signer()).secrets[-1].removeprefix(TOKEN)


async def waiters(auth, count):
    tasks = [asyncio.create_task(token_of(auth)) for _ in range(count)]
    await asyncio.sleep(0)
    return tasks


async def test_callers_on_several_loops_share_a_refresh(issuer):
    auth, waiting = AwsAuth(issuer), []

    async def crowd():
        tasks = await waiters(auth, 25)
        waiting.extend(tasks)
        return await asyncio.gather(*tasks)

    crowds = asyncio.gather(crowd(), *(asyncio.to_thread(asyncio.run, crowd()) for _ in range(3)))
    await until(lambda: len(waiting) == 100)
    issuer.gate.set()
    assert await crowds == [["1"] * 25] * 4


async def test_a_cancelled_waiter_leaves_the_refresh_running(issuer):
    auth = AwsAuth(issuer)
    first, *early = await waiters(auth, 50)
    first.cancel()
    await asyncio.wait([first])
    late = await waiters(auth, 50)
    issuer.gate.set()
    assert await asyncio.gather(*early, *late) == ["1"] * 99


async def test_the_loop_that_began_a_refresh_may_close(issuer, caplog):
    auth = AwsAuth(issuer)
    await asyncio.to_thread(asyncio.run, waiters(auth, 1))
    [later] = await waiters(auth, 1)
    issuer.gate.set()
    assert await later == "1"
    assert not caplog.records


async def test_a_failure_reaches_each_waiter_and_is_not_remembered(issuer):
    auth, issuer.failure = AwsAuth(issuer), OSError("down")
    tasks = await waiters(auth, 100)
    issuer.gate.set()
    errors = await asyncio.gather(*tasks, return_exceptions=True)
    assert {type(error) for error in errors} == {myco.AuthenticationError}
    assert (len(set(errors)), issuer.refreshes) == (100, 1)
    issuer.failure = None
    assert await asyncio.gather(*await waiters(auth, 100)) == ["2"] * 100


@pytest.mark.parametrize("session", [Issuer, static_session])
async def test_fresh_keys_need_no_thread(session, monkeypatch):
    auth = AwsAuth(session())
    first = await token_of(auth)
    monkeypatch.delattr(threading.Thread, "start")
    assert await token_of(auth) == first


async def test_a_refresh_by_another_user_of_the_session_is_seen():
    auth = AwsAuth(issuer := Issuer())
    await auth.signer()
    issuer.expire()
    issuer.credentials.get_frozen_credentials()
    assert await token_of(auth) == "2"


async def test_a_thread_that_cannot_start_fails_one_call(monkeypatch):
    def start(_):
        raise RuntimeError("can't start new thread")

    auth = AwsAuth(Issuer())
    with monkeypatch.context() as patch:
        patch.setattr(threading.Thread, "start", start)
        with pytest.raises(myco.AuthenticationError, match="new thread"):
            await auth.signer()
    assert await token_of(auth) == "1"


async def test_a_fork_in_the_middle_of_a_refresh(server):
    source = """
        import signal, time
        from mycomodel.auth.aws import AwsAuth
        from tests.auth.support import Issuer

        async def tokens():
            signers = await asyncio.gather(*(auth.signer() for _ in range(100)))
            print(*{signer.secrets[-1][-1] for signer in signers})

        auth = AwsAuth(issuer := Issuer())
        issuer.gate.clear()
        (parent := threading.Thread(target=asyncio.run, args=[tokens()])).start()
        while not issuer.refreshes:
            time.sleep(0.01)
        if not os.fork():
            signal.alarm(20)
            issuer.gate = threading.Event()
            issuer.gate.set()
            asyncio.run(tokens())
            os._exit(0)
        os.wait()
        issuer.gate.set()
        parent.join()
    """
    assert await words_printed(await start_program(source, server.url)) == ["2", "1"]


async def test_the_vendors_are_not_loaded_before_the_first_call(server):
    source = """
        from mycomodel.auth.aws import AwsAuth
        from mycomodel.auth.google import GoogleAuth

        for auth in AwsAuth(), GoogleAuth():
            myco.connect("llamacpp", "m", base_url=sys.argv[1], auth=auth)
        print("botocore" in sys.modules, "google.auth" in sys.modules)
    """
    assert await words_printed(await start_program(source, server.url)) == ["False", "False"]


@pytest.mark.parametrize(
    ("kind", "module", "extra"),
    [(AwsAuth, "botocore", "aws"), (GoogleAuth, "google.auth", "google")],
)
def test_a_missing_extra_is_named(kind, module, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=rf"pip install 'mycomodel\[{extra}\]'"):
        kind()


async def test_google_auth_without_requests_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "google.auth.transport.requests", None)
    with pytest.raises(myco.AuthenticationError, match=r"mycomodel\[google\]"):
        await GoogleAuth().signer()

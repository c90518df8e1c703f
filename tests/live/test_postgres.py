"""Histories in the `jsonb` column of a real Postgres."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import given

import mycomodel as myco
from examples.local_servers.cache import install
from examples.local_servers.downloads import DownloadRefusedError, conda_package
from examples.local_servers.process import HOST, _supervised, free_port
from mycomodel import history
from mycomodel.testing import Turn, histories
from mycomodel.testing.offline import ENDPOINTS, _codec, reply_to
from tests.history.stores import AWKWARD, NUMBERS, as_jsonb, awkward_conversation

from .conftest import REFUSALS

pytestmark = pytest.mark.live

POSTGRES = conda_package("postgresql", "postgresql 18.*", megabytes=40)
STORED_BY_VERSION_1 = sorted(Path(__file__).parents[1].glob("history/version-1*.json"))


@contextmanager
def serve():
    """Yields the port of a new, empty server."""
    programs, port = POSTGRES.path / "bin", free_port()
    with tempfile.TemporaryDirectory(prefix="myco-postgres-") as folder:
        options = {"cwd": folder, "env": {"PATH": os.defpath}}
        if os.geteuid() == 0:  # Postgres refuses to run as root.
            options["user"] = "nobody"
            shutil.chown(folder, "nobody")
        create = [programs / "initdb", "--no-sync", "-E", "UTF8", "-U", "myco", "-A", "trust"]
        subprocess.run([*create, "data"], check=True, **options)
        command = [programs / "postgres", "-D", "data", "-h", HOST, "-p", str(port), "-k", ""]
        is_ready = [programs / "pg_isready", "-q", "-h", HOST, "-p", str(port), "-U", "myco"]
        with _supervised(command, **options) as server:
            deadline = time.monotonic() + 60
            while subprocess.run(is_ready, **options).returncode:
                assert server.poll() is None, "Postgres ended at its start"
                assert time.monotonic() < deadline, "Postgres did not start"
                time.sleep(0.1)
            yield port
            server.send_signal(signal.SIGINT)  # If it is killed, its shared memory stays behind.
            server.wait(30)


@pytest.fixture(scope="module")
def database(pytestconfig):
    import psycopg  # Only the live environment has it.

    try:
        install(POSTGRES)
    except DownloadRefusedError as error:
        pytestconfig.stash.setdefault(REFUSALS, []).append(str(error))
        pytest.skip(str(error))
    with serve() as port:
        address = f"host={HOST} port={port} user=myco dbname=postgres"
        with psycopg.connect(address, autocommit=True) as connection:
            connection.execute("CREATE TABLE chats (id serial, history jsonb)")
            yield connection


def through(database, text, read_as="jsonb"):
    insert = "INSERT INTO chats (history) VALUES (%s::jsonb) RETURNING id"
    row = database.execute(insert, [text]).fetchone()
    select = f"SELECT history::{read_as} FROM chats WHERE id = %s"
    return database.execute(select, row).fetchone()[0]


def restored(database, messages):
    """By both pairs of functions."""
    yield history.from_builtins(through(database, json.dumps(history.to_builtins(messages))))
    yield history.loads(through(database, history.dumps(messages).decode(), "text"))


def test_the_offline_tests_model_postgres_rightly(database):
    from psycopg import DataError

    value = {"units": "C", "city": "Oslo", "at": NUMBERS}
    assert repr(through(database, json.dumps(value))) == repr(as_jsonb(value)) != repr(value)
    for text in ("\0", "\udc00"):
        with pytest.raises(DataError):
            through(database, json.dumps(text))


@given(messages=histories())
def test_any_history_comes_back_exactly(database, messages):
    messages = [*messages, myco.AssistantMessage([], [myco.ToolUse("f", AWKWARD)])]
    for each in restored(database, messages):
        assert (each, repr(each)) == (messages, repr(messages))


@pytest.mark.parametrize("endpoint", ENDPOINTS, ids=range(len(ENDPOINTS)))
def test_the_next_request_is_the_same_and_its_signatures_hold(database, endpoint):
    messages = awkward_conversation(endpoint)
    for each in restored(database, messages):
        assert _codec(endpoint).request(each).body == _codec(endpoint).request(messages).body
        assert reply_to(each, endpoint, Turn("Done.")).content[-1].text == "Done."


@pytest.mark.parametrize("path", STORED_BY_VERSION_1, ids=lambda path: path.name)
def test_a_history_of_version_1_can_move_there(database, path):
    messages = history.loads(path.read_bytes())
    for each in restored(database, messages):
        assert history.dumps(each) == history.dumps(messages)

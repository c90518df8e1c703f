"""A server is private, and ends however its owner does."""

import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from examples.local_servers.cache import CHECKOUT
from examples.local_servers.process import HOST, ServerError, free_port, running

# The shell's child is the one that listens, since Ollama too runs its model in a child.
OWNER = """
import sys
from examples.local_servers.process import HOST, free_port, running

port = free_port()
script = f'"$0" -m http.server --bind {HOST} {port} & wait'
with running(["/bin/sh", "-c", script, sys.executable], port=port, health_path="/", env={}):
    print(port, flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_server_and_its_children_end_with_their_owner(ending, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # a killed owner leaves the server's home behind
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with (
        subprocess.Popen([sys.executable, "-c", OWNER], cwd=CHECKOUT, **pipes) as owner,
        socket.create_connection((HOST, int(owner.stdout.readline())), timeout=30) as connection,
    ):
        if ending:
            owner.send_signal(ending)
        owner.stdin.close()
        with suppress(ConnectionResetError):
            assert connection.recv(1) == b""


def test_the_server_has_a_home_of_its_own_and_no_settings_of_the_user(monkeypatch):
    monkeypatch.setenv("OLLAMA_ORIGINS", "*")
    port = free_port()
    command = [sys.executable, "-m", "http.server", "--bind", HOST, str(port)]
    with running(command, port=port, health_path="/", env={"GIVEN": "1"}) as environment:
        assert set(environment) == {"PATH", "HOME", "TMPDIR", "GIVEN"}
        assert Path(environment["HOME"]).is_dir()
    assert not Path(environment["HOME"]).exists()


def test_a_server_that_dies_is_reported_with_its_log():
    command = ["/bin/sh", "-c", "echo no such model >&2"]
    with (
        pytest.raises(ServerError, match="no such model"),
        running(command, port=free_port(), health_path="/", env={}),
    ):
        pass

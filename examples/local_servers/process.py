"""Running a server on loopback, and making sure that it ends."""

import http.client
import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
_START_SECONDS = 120


class ServerError(Exception):
    """A server did not start, or could not load the model."""


def free_port() -> int:
    """A loopback port that nothing listens on."""
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


@contextmanager
def running(
    command: Sequence[str | Path], *, port: int, health_path: str, env: Mapping[str, str]
) -> Iterator[dict[str, str]]:
    """Run a server, which has answered 200 on `health_path`, until the block ends.

    It sees `env` and a private home, and none of the user's settings. Yields that environment.
    """
    with (
        tempfile.TemporaryDirectory(prefix="myco-server-") as home,
        Path(home, "log").open("wb") as log,
    ):
        environment = {"PATH": os.defpath, "HOME": home, "TMPDIR": home, **env}
        with _supervised(command, env=environment, cwd=home, stdout=log, stderr=log) as server:
            deadline = time.monotonic() + _START_SECONDS
            while not _is_healthy(port, health_path):
                if server.poll() is not None or time.monotonic() > deadline:
                    tail = Path(log.name).read_text(errors="replace")[-2000:]
                    raise ServerError(f"{command[0]} did not start. Its log ends:\n{tail}")
                time.sleep(0.1)
            yield environment


@contextmanager
def _supervised(command: Sequence[str | Path], **options: Any) -> Iterator[subprocess.Popen[Any]]:
    """Start a process that, with its children, outlives neither the block nor this process."""
    # The guard leads a new process group, and kills that group when its input closes. That
    # happens however we end, also when a signal leaves `finally` no chance to run.
    guard_command = ["/bin/sh", "-c", "read _; kill -s KILL 0"]
    with subprocess.Popen(guard_command, stdin=subprocess.PIPE, process_group=0) as guard:
        server = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, process_group=guard.pid, **options
        )
        try:
            yield server
        finally:
            with suppress(ProcessLookupError):
                os.killpg(guard.pid, signal.SIGKILL)
            server.wait()


def _is_healthy(port: int, path: str) -> bool:
    # Not urllib, which would send this to the user's proxy.
    with closing(http.client.HTTPConnection(HOST, port, timeout=5)) as connection:
        try:
            connection.request("GET", path)
            return connection.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            return False

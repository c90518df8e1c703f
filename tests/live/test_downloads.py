"""Only a refusal counts as one, since the live tests are skipped on it."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from examples.local_servers.cache import CHECKOUT, install
from examples.local_servers.downloads import DownloadRefusedError, conda_package
from examples.local_servers.process import HOST

pytestmark = pytest.mark.live  # for the installers, which `make test` does without

INDEX = {
    "packages": {},
    "packages.conda": {
        "tool-1-0.conda": {"name": "tool", "version": "1", "build": "0", "build_number": 0}
    },
}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MYCO_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", HOST)


class Host(BaseHTTPRequestHandler):
    """Refuses all under /closed. /open has an index but refuses the package; /broken's is junk."""

    def do_GET(self):
        status, body = 404, b""
        if self.path.startswith("/closed") or self.path == "/open/noarch/tool-1-0.conda":
            status = 403
        elif self.path == "/broken/noarch/tool-1-0.conda":
            status, body = 200, b"not an archive"
        elif self.path.endswith("/noarch/repodata.json"):
            status, body = 200, json.dumps(INDEX).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET


@pytest.fixture
def host():
    with ThreadingHTTPServer((HOST, 0), Host) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://{HOST}:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("channel", ["closed", "open"])
def test_a_refused_index_or_package(host, channel):
    artifact = conda_package("tool", "tool", megabytes=1, channel=f"{host}/{channel}")
    with pytest.raises(DownloadRefusedError, match="403"):
        install(artifact)
    assert not artifact.is_installed()


def test_a_broken_package_or_a_wrong_version_is_no_refusal(host):
    from rattler.exceptions import InstallerError, SolverError

    with pytest.raises(InstallerError):
        install(conda_package("tool", "tool", megabytes=1, channel=f"{host}/broken"))
    with pytest.raises(SolverError):
        install(conda_package("tool", "tool ==2", megabytes=1, channel=f"{host}/open"))


def test_a_refused_model(host):
    # In a process of its own, because the hub's client reads its endpoint on import.
    script = "from examples.local_servers import cache, downloads; cache.install(downloads.SMOLLM2)"
    env = os.environ | {"HF_ENDPOINT": f"{host}/closed"}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=CHECKOUT, env=env, capture_output=True, text=True
    )
    assert "DownloadRefusedError: could not download HuggingFaceTB/" in done.stderr

"""`make demo` and the example that it runs."""

import os
import re
import socket
import subprocess
import sys

import pytest

from examples.local_servers import ollama
from examples.local_servers.cache import CHECKOUT
from examples.local_servers.process import HOST

pytestmark = pytest.mark.live

STOP_LINE = re.compile(r"^stop: (end_turn|max_tokens); usage: .*output_tokens=[1-9]", re.MULTILINE)


def demo(**variables):
    env = {name: value for name, value in os.environ.items() if "MYCO_EXAMPLE_" not in name}
    command = [sys.executable, "-m", "examples.local_servers.demo"]
    return subprocess.run(
        command, cwd=CHECKOUT, env=env | variables, capture_output=True, text=True, timeout=600
    )


@pytest.mark.usefixtures("ollama_url")  # so that this is a second run
def test_the_demo_answers_on_each_protocol_and_downloads_nothing_again():
    with socket.create_server((HOST, 0)) as proxy:
        proxy_url = f"http://{HOST}:{proxy.getsockname()[1]}"
        done = demo(http_proxy=proxy_url, https_proxy=proxy_url, no_proxy="")
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()

    assert done.returncode == 0, done.stderr
    assert re.findall("--- (.*) ---", done.stderr) == list(ollama.PROTOCOLS)
    assert len(STOP_LINE.findall(done.stderr)) == 4
    assert "test" in done.stdout
    assert "Downloading" not in done.stderr


def test_with_an_endpoint_the_demo_only_runs_the_example(ollama_url, tmp_path):
    done = demo(
        MYCO_EXAMPLE_BASE_URL=ollama_url, MYCO_EXAMPLE_MODEL=ollama.MODEL, MYCO_CACHE=str(tmp_path)
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip()
    assert len(STOP_LINE.findall(done.stderr)) == 1
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({}, "set MYCO_EXAMPLE_MODEL"),
        ({"MYCO_EXAMPLE_MODEL": "smol", "MYCO_EXAMPLE_PROTOCOL": "chat"}, "openai-completions"),
        ({"MYCO_EXAMPLE_MODEL": "absent"}, "'absent' not found"),
        ({"MYCO_EXAMPLE_MODEL": "smol", "MYCO_EXAMPLE_BASE_URL": "nonsense"}, "base_url"),
    ],
)
def test_a_mistake_gets_one_line(ollama_url, variables, message):
    done = demo(**{"MYCO_EXAMPLE_BASE_URL": ollama_url, **variables})
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert line.startswith("error: ")
    assert message in line

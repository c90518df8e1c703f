"""An agent loop between `FakeProvider` and a real stdio server from the `mcp` package."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters, stdio_client

import mycomodel as myco
from mycomodel.testing import FakeProvider, HttpError, Turn
from tests.support import ANTHROPIC, COMPLETIONS, RESPONSES

EXAMPLE = Path(__file__).parents[2] / "examples" / "mcp_agent.py"
SERVER = str(Path(__file__).parents[1] / "support" / "mcp_server.py")

CALLS = Turn(
    myco.ToolUse("repo_stats", {"author": {"name": "Ada"}, "paths": ["a", "b"]}),
    myco.ToolUse("branches", {}),
    myco.ToolUse("chart", {}),
    myco.ToolUse("repo_stats", {}),
    myco.ToolUse("invented", {}),
)


async def test_the_loop_runs_a_real_servers_tools_on_each_protocol(capsys):
    answer = runpy.run_path(str(EXAMPLE))["answer"]
    routes = [("openai", RESPONSES), ("ollama", COMPLETIONS), ("anthropic", ANTHROPIC)]
    command = StdioServerParameters(command=sys.executable, args=["-P", SERVER])
    async with (
        Client(stdio_client(command, errlog=sys.__stderr__)) as server,
        FakeProvider() as fake,
    ):
        for name, protocol in routes:
            fake.play([CALLS, "Two commits."])
            assert await answer(fake.model(protocol, server=name), server, "How many?") is None
            assert capsys.readouterr().out == "Two commits.\n"
            assert "iVBORw0KGgo=" in json.dumps(fake.requests[-1].body)
        fake.play([HttpError(402, "Pay up")])
        assert "QuotaError" in await answer(fake.model(), server, "How many?")
    results = fake.requests[-2].body["messages"][-1]["content"]
    assert [bool(result.get("is_error")) for result in results] == [False] * 3 + [True] * 2
    stats, branches, chart, *_ = (result["content"] for result in results)
    assert json.loads(stats) == {"Ada": 2}
    assert [block["text"] for block in branches] == ["main", "next"]
    assert [block["type"] for block in chart] == ["image"]


def test_mcp_agent_runs_as_a_program():
    with FakeProvider([myco.ToolUse("branches", {}), "Two."], server="vllm") as fake:
        settings = {"PROVIDER": "vllm", "MODEL": "m", "BASE_URL": fake.url}
        done = subprocess.run(
            [sys.executable, EXAMPLE, "Which branches?", sys.executable, "-P", SERVER],
            env=os.environ | {f"MYCO_EXAMPLE_{name}": value for name, value in settings.items()},
            capture_output=True,
            text=True,
            timeout=120,
        )
    assert (done.returncode, done.stdout) == (0, "Two.\n"), done.stderr
    assert fake.requests[-1].last_text == "main\n\nnext"

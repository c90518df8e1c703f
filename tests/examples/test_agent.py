"""The agent between `FakeProvider` and a real stdio server from the `mcp` package."""

import json
import os
import runpy
import signal
import subprocess
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters, stdio_client

import mycomodel as myco
from mycomodel.testing import FakeProvider, HttpError, Stall, Turn

EXAMPLE = Path(__file__).parents[2] / "examples" / "agent.py"
SERVER = ["-P", str(Path(__file__).parents[1] / "support" / "mcp_server.py")]
example = runpy.run_path(str(EXAMPLE))

CALLS = Turn(
    myco.ToolUse("repo_stats", {"author": {"name": "Ada"}, "paths": ["a", "b"]}),
    myco.ToolUse("branches", {}),
    myco.ToolUse("chart", {}),
    myco.ToolUse("repo_stats", {}),
    myco.ToolUse("invented", {}),
)


def mcp_client():
    command = StdioServerParameters(command=sys.executable, args=SERVER)
    return Client(stdio_client(command, errlog=sys.__stderr__))


async def test_the_agent_runs_a_real_servers_tools_on_each_protocol(capsys):
    routes = [
        ("openai", "openai-responses"),
        ("ollama", "openai-completions"),
        ("gemini", "gemini-generate-content"),
        ("anthropic", "anthropic-messages"),
    ]
    async with mcp_client() as server, FakeProvider() as fake:
        tools = await example["list_tools"](server)
        for name, protocol in routes:
            fake.play([CALLS, "Two commits."])
            model = fake.model(protocol, server=name, tools=tools)
            await example["Agent"](model, server, 100_000).answer("How many?")
            assert capsys.readouterr().out == "\nTwo commits.\n"
            assert "iVBORw0KGgo=" in json.dumps(fake.requests[-1].body)
    results = fake.requests[-1].body["messages"][-1]["content"]
    assert [bool(result.get("is_error")) for result in results] == [False] * 3 + [True] * 2
    stats, branches, chart, *_ = (result["content"] for result in results)
    assert json.loads(stats) == {"Ada": 2}
    assert [block["text"] for block in branches] == ["main", "next"]
    assert [block["type"] for block in chart] == ["image"]


async def test_a_history_over_its_budget_is_summed_up():
    async with FakeProvider(["Long. " * 100, "A summary.", "Short."]) as fake:
        agent = example["Agent"](fake.model(), server=None, budget_tokens=100)
        await agent.answer("First?")
        await agent.answer("Second?")
    assert [message.content[0].text for message in agent.history] == [
        "Earlier:\nA summary.",
        "Second?",
        "Short.",
    ]


def test_the_program_keeps_an_interrupted_answer_and_shows_costs():
    used = myco.TokenUsage(input_tokens=1000, output_tokens=1000)
    script = [
        Turn("Half an answer.", Stall()),
        HttpError(402, "Pay up"),
        myco.ToolUse("branches", {}),
        Turn("Two.", usage=used),
    ]
    with FakeProvider(script, server="anthropic") as fake:
        settings = {
            "PROVIDER": "anthropic",
            "MODEL": "claude-haiku-4-5",
            "BASE_URL": fake.url,
            "API_KEY": "made-up",
        }
        with subprocess.Popen(
            [sys.executable, EXAMPLE, sys.executable, *SERVER],
            env=os.environ | {f"MYCO_EXAMPLE_{name}": value for name, value in settings.items()},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as agent:
            print("Tell me.", file=agent.stdin, flush=True)
            assert agent.stdout.read(len("> Half an answer.")) == "> Half an answer."
            agent.send_signal(signal.SIGINT)
            out, notes = agent.communicate("Go on.\nWhich branches?\n", timeout=120)
    assert agent.returncode == 0, notes
    assert out.split() == [">", ">", "Two.", ">"]
    assert all(note in notes for note in ["[stopped]", "[QuotaError", "[end_turn, $0.0060]"]), notes
    sent = fake.requests[-1].body["messages"]
    assert (sent[1]["role"], sent[1]["content"][0]["text"]) == ("assistant", "Half an answer.")
    assert fake.requests[-1].last_text == "next"

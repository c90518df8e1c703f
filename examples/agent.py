"""A chat agent with the tools of any MCP server. It needs `pip install mcp 'mycomodel[cost]'`.

    MYCO_EXAMPLE_PROVIDER=ollama MYCO_EXAMPLE_MODEL=llama3.2 \\
        python examples/agent.py uvx mcp-server-time

The arguments are the command that starts the server. Every call that the model makes is run,
without asking. Ctrl-C stops an answer and keeps what was said; Ctrl-D quits. MYCO_EXAMPLE_API_KEY
is the key, if the provider wants one, and MYCO_EXAMPLE_BASE_URL replaces its address.
"""

import asyncio
import os
import signal
import sys
from contextlib import suppress
from typing import Any

from mcp import Client, MCPError, StdioServerParameters

import mycomodel as myco

MAX_ROUNDS = 20
SUM_UP = myco.UserMessage("Sum up this conversation, with the task and what is left to do.")


class Agent:
    def __init__(self, model: myco.GenerativeModel, server: Client, budget_tokens: int) -> None:
        self.model, self.server, self.budget_tokens = model, server, budget_tokens
        self.history: list[myco.Message] = []

    async def answer(self, question: str) -> None:
        """Run the model's calls until it makes none."""
        # Ctrl-C during a tool leaves its call unanswered, which `repair` mends.
        self.history = myco.history.repair([*self.history, myco.UserMessage(question)])
        for _ in range(MAX_ROUNDS):
            await self.compact()
            if not (calls := (await self.stream()).tool_uses):
                return
            self.history.append(myco.ToolResults([await self.run(call) for call in calls]))
        note(f"no answer after {MAX_ROUNDS} rounds")

    async def stream(self) -> myco.GenerateOutput:
        async with self.model.generate(self.history) as generation:
            try:
                async for text in generation.text_deltas():
                    print(text, end="", flush=True)
            except (asyncio.CancelledError, myco.GenerateError):
                if generation.partial().text:
                    self.history.append(generation.partial())
                raise
            finally:
                print(flush=True)
            output = await generation.output()
        self.history.append(output.message)
        note_cost(output)
        return output

    async def run(self, call: myco.ToolUse) -> myco.ToolResult:
        """Every call gets a result. The model is told what went wrong, and can correct itself."""
        note(f"calling {call.name} with {call.input}")
        try:
            return myco.ToolResult.from_mcp(await self.server.call_tool(call.name, call.input))
        except MCPError as error:
            return myco.ToolResult.from_value(error)

    async def compact(self) -> None:
        """Once the history is over its budget, put a summary in the place of its older part."""
        if myco.history.estimate_tokens(self.history) <= self.budget_tokens:
            return
        old, recent = myco.history.split(self.history, keep_tokens=self.budget_tokens // 2)
        if old:
            summary = await self.model.generate([*old, SUM_UP], tool_choice="none").output()
            self.history = [myco.UserMessage(f"Earlier:\n{summary.text}"), *recent]
            note_cost(summary)


def note(text: str) -> None:
    print(f"[{text}]", file=sys.stderr, flush=True)


def note_cost(output: myco.GenerateOutput) -> None:
    cost = output.cost()
    note(f"{output.turn_end_reason}, " + ("cost unknown" if cost is None else f"${cost:.4f}"))


async def list_tools(server: Client) -> list[myco.ToolSpec]:
    """All pages of the server's tools. Names and schemas are adapted when they are sent."""
    page = await server.list_tools()
    tools = [*page.tools]
    while page.next_cursor:
        page = await server.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return [myco.ToolSpec.from_mcp(tool) for tool in tools]


async def answer_until_ctrl_c(agent: Agent, question: str) -> None:
    answering = asyncio.create_task(agent.answer(question))
    loop = asyncio.get_running_loop()
    signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(answering.cancel))
    try:
        await answering
    except asyncio.CancelledError:
        note("stopped")
    except myco.GenerateError as error:
        note(f"{type(error).__name__}: {error}")


def next_question() -> str | None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with suppress(EOFError, KeyboardInterrupt):
        return input("> ")
    return None


async def main(command: str, *arguments: str) -> None:
    """Start the server, and chat with the model that the environment names."""
    settings: dict[str, Any] = {"auth_token": os.environ.get("MYCO_EXAMPLE_API_KEY", "")}
    if base_url := os.environ.get("MYCO_EXAMPLE_BASE_URL"):
        settings["base_url"] = base_url
    provider = os.environ.get("MYCO_EXAMPLE_PROVIDER", "ollama")
    async with Client(StdioServerParameters(command=command, args=[*arguments])) as server:
        tools = await list_tools(server)
        model = myco.connect(provider, os.environ["MYCO_EXAMPLE_MODEL"], tools=tools, **settings)
        window = model.capabilities.context_window_tokens or 4096
        agent = Agent(myco.with_retry(model), server, budget_tokens=window // 2)
        while (question := next_question()) is not None:
            if question.strip():
                await answer_until_ctrl_c(agent, question)


if __name__ == "__main__":
    if len(sys.argv) < 2 or "MYCO_EXAMPLE_MODEL" not in os.environ:
        sys.exit(__doc__)
    asyncio.run(main(*sys.argv[1:]))

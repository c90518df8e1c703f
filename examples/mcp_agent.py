"""Let a model answer a question with the tools of any MCP server. It needs `pip install mcp`.

    MYCO_EXAMPLE_PROVIDER=ollama MYCO_EXAMPLE_MODEL=llama3.2 \\
        python examples/mcp_agent.py "What time is it in Oslo?" uvx mcp-server-time

The words after the question are the command that starts the server. Every call that the model
makes is run, without asking. MYCO_EXAMPLE_API_KEY is the key, if the provider wants one, and
MYCO_EXAMPLE_BASE_URL replaces its address.
"""

import asyncio
import os
import sys
from typing import Any

from mcp import Client, MCPError, StdioServerParameters

import mycomodel as myco

MAX_TURNS = 20


async def list_tools(server: Client) -> list[myco.ToolSpec]:
    """All pages of the server's tools. Names and schemas are adapted when they are sent."""
    page = await server.list_tools()
    tools = [*page.tools]
    while page.next_cursor:
        page = await server.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return [myco.ToolSpec.from_mcp(tool) for tool in tools]


async def run_tool(server: Client, call: myco.ToolUse) -> myco.ToolResult:
    """Every call gets a result. What goes wrong is told to the model, which can correct itself."""
    print(f"calling {call.name} with {call.input}", file=sys.stderr)
    try:
        return myco.ToolResult.from_mcp(await server.call_tool(call.name, call.input))
    except MCPError as error:
        return myco.ToolResult.from_value(error)


async def answer(model: myco.GenerativeModel, server: Client, question: str) -> str | None:
    """Run the model's calls until it makes none. Gives what went wrong, if anything."""
    tools = await list_tools(server)
    history: list[myco.Message] = [myco.UserMessage(question)]
    for _ in range(MAX_TURNS):
        try:
            output = await model.generate(history, tools=tools).output()
        except myco.GenerateError as error:
            return f"error: {type(error).__name__}: {error}"
        history.append(output.message)
        if output.text:
            print(output.text)
        if not output.tool_uses:
            is_cut = output.turn_end_reason is myco.TurnEndReason.MAX_TOKENS
            return "error: the answer was cut by the token limit" if is_cut else None
        history.append(myco.ToolResults([await run_tool(server, c) for c in output.tool_uses]))
    return f"error: no answer after {MAX_TURNS} turns"


async def main(question: str, command: str, *arguments: str) -> str | None:
    """Start the server, and ask the model that the environment names."""
    settings: dict[str, Any] = {"auth_token": os.environ.get("MYCO_EXAMPLE_API_KEY", "")}
    if base_url := os.environ.get("MYCO_EXAMPLE_BASE_URL"):
        settings["base_url"] = base_url
    provider = os.environ.get("MYCO_EXAMPLE_PROVIDER", "ollama")
    model = myco.connect(provider, os.environ["MYCO_EXAMPLE_MODEL"], **settings)
    async with Client(StdioServerParameters(command=command, args=[*arguments])) as server:
        return await answer(myco.with_retry(model), server, question)


if __name__ == "__main__":
    if len(sys.argv) < 3 or "MYCO_EXAMPLE_MODEL" not in os.environ:
        sys.exit(__doc__)
    try:
        sys.exit(asyncio.run(main(*sys.argv[1:])))
    except (myco.MycoError, OSError) as error:
        sys.exit(f"error: {type(error).__name__}: {error}")

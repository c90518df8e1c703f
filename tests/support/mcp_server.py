"""An MCP server on stdio, built with the `mcp` package as its users build theirs."""

from mcp.server import MCPServer
from mcp.server.mcpserver import Image
from pydantic import BaseModel

server = MCPServer("repository", log_level="CRITICAL")


class Author(BaseModel):
    name: str


@server.tool(name="repo.stats")
def stats(author: Author, paths: list) -> dict[str, int]:
    """Count an author's commits."""
    return {author.name: len(paths)}


@server.tool()
def branches() -> list[str]:
    """List the branches."""
    return ["main", "next"]


@server.tool()
def chart() -> Image:
    """Draw the activity."""
    return Image(data=b"\x89PNG\r\n\x1a\n", format="png")


if __name__ == "__main__":
    server.run()

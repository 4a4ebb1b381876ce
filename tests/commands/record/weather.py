"""An MCP server on the SDK, whose terse names call for overrides."""

from mcp.server import MCPServer

server = MCPServer("weather", log_level="ERROR")


@server.tool(structured_output=False)
def wx_now(q: str) -> str:
    """The weather in a city."""
    return f"Sleet in {q}."


@server.tool(structured_output=False)
def wx_reset() -> str:
    """Forget every city."""
    return "Done."


server.run()

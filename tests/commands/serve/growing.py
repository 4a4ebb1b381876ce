"""An MCP server on the SDK, on stdio, that gains a tool when it is called and tells its subscribers."""

from mcp.server import MCPServer
from mcp.server.mcpserver import Context

server = MCPServer("growing", log_level="ERROR")


@server.tool()
async def grow(context: Context) -> str:
    server.add_tool(lambda: "Here.", name="grown")
    await context.notify_tools_changed()
    return "Grown."


server.run()

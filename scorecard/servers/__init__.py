"""MCP servers: list tools, call tools."""

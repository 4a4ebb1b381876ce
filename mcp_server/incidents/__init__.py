"""An MCP server for a small security desk, over invented data."""

"""An MCP server that makes exported ChatGPT, Claude and Gemini chats searchable."""

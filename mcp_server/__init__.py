"""The MCP servers that this repository measures. They never import scorecard."""

# The MCP project's SQLite server, on the database of an invented bicycle shop.
#
# The server does not start with the newest mcp or pydantic, so both are pinned too. `--offline` keeps each
# trial off the network, so fetch the packages once:
#   uvx --with mcp==1.9.4 --with pydantic==2.11.7 mcp-server-sqlite==2025.4.25 --help
servers:
  sqlite:
    command: uvx
    args: [--offline, --with, mcp==1.9.4, --with, pydantic==2.11.7, mcp-server-sqlite==2025.4.25,
           --db-path, "${TRIAL_DIR}/shop.db"]
    execute: true
    fixture: fixture

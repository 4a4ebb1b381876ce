servers:
  takeout:
    command: python
    args: [-m, mcp_server.takeout]
    env: {TAKEOUT_DIR: "${TRIAL_DIR}"}
    execute: true
    fixture: mcp_server/takeout/fixture
    watch: ["mcp_server/takeout/**"]
  incidents:
    command: python
    args: [-m, mcp_server.incidents]
    env: {INCIDENTS_DIR: "${TRIAL_DIR}"}
    execute: true
    fixture: mcp_server/incidents/fixture
    watch: ["mcp_server/incidents/**"]
  time:
    command: uvx
    # Without a fixed zone, the host's own would enter the tool descriptions.
    args: ["mcp-server-time@2026.10.19", --local-timezone, UTC]
  git:
    command: uvx
    args: ["mcp-server-git@2026.10.19"]
combine:
  on-call: [incidents, time]
models: models.yaml
tasks: ["scenarios/**/*.yaml"]
skills: mcp_server/skills
badges: badges

servers:
  takeout:
    command: python
    args: [-m, mcp_server.takeout]
    cwd: ../../..
    env: {TAKEOUT_DIR: "${TRIAL_DIR}"}
    execute: true
    fixture: ../fixture
    watch: ["../../../mcp_server/takeout/*.py"]
models: ../models.yaml
overrides: overrides.yaml

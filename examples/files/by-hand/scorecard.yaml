servers:
  files:
    command: npx
    args: [-y, "@modelcontextprotocol/server-filesystem@2026.8.31", "${TRIAL_DIR}"]
    execute: true
    fixture: ../fixture
models: ../models.yaml
overrides: overrides.yaml

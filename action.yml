name: Tool scorecard
description: Keep a scorecard of which local models can drive your MCP servers, and show what a change does to it.

inputs:
  command:
    description: >-
      `sweep` measures and publishes in one job. `plan`, `measure` and `publish` do the same across a fleet.
      `review` comments on a pull request.
    default: sweep
  config:
    description: The scorecard.yaml to use, or its folder.
    default: .
  models:
    description: Only these model tags, as `a,b`.
    default: ""
  servers:
    description: Only these columns, as `x,all`.
    default: ""
  force:
    description: "`true` measures the whole selection again."
    default: "false"
  shards:
    description: For `plan`, the number of jobs to split each model into.
    default: "1"
  shard:
    description: For `measure`, the part to take, as `i/n`.
    default: 1/1
  publish-as:
    description: "`pull-request`, or `commit` to push straight to the branch."
    default: pull-request
  install:
    description: "`true`; `local` adds the embedded engine; `false` uses the `scorecard` on PATH."
    default: "true"
  gpu:
    description: Installs the embedded engine's build for a GPU, such as `cu128`, `cu132`, `rocm-7.2.4` or `vulkan`.
    default: ""
  self-hosted:
    description: "`false` says that there is no self-hosted runner, so `sweep` and `plan` skip the models that need one."
    default: "true"
  token:
    description: For git and GitHub's API. No step that starts a server is given it.
    default: ${{ github.token }}
  app-client-id:
    description: Publish as this GitHub App. Its token lasts an hour, so it is made after the measuring.
    default: ""
  app-private-key:
    description: That App's private key.
    default: ""

outputs:
  matrix:
    description: From `plan`, a job matrix of `model`, `runner` and `shard`. Empty when there is no work.
    value: ${{ steps.plan.outputs.matrix }}

# Steps use `exec` so that the signal of a cancelled job reaches scorecard, which then stops its servers.
runs:
  using: composite
  steps:
    - if: inputs.install != 'false'
      uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      with:
        enable-cache: false

    # Only the command joins PATH, so `python` stays the one that the servers expect.
    - name: Install scorecard
      if: inputs.install != 'false'
      shell: bash
      env:
        EXTRA: ${{ (inputs.install == 'local' || inputs.gpu != '') && 'local' || '' }}
        GPU: ${{ inputs.gpu }}
      run: | # zizmor: ignore[github-env] the path holds nothing from outside the runner
        unset UV_PYTHON # It names the Python of the servers, which may be too old for scorecard.
        folder="$RUNNER_TEMP/scorecard-tool"
        UV_PROJECT_ENVIRONMENT="$folder/venv" uv sync --project "$GITHUB_ACTION_PATH" --quiet --frozen --no-dev \
          --no-editable --reinstall-package tool-scorecard ${EXTRA:+--extra "$EXTRA"}
        if [ -n "$GPU" ]; then
          locked=$(uv pip freeze --python "$folder/venv" | grep '^xllamacpp==')
          uv pip install --quiet --python "$folder/venv" --reinstall --no-deps \
            --index "https://xorbitsai.github.io/xllamacpp/whl/$GPU" "$locked"
        fi
        mkdir -p "$folder/bin"
        ln -sf "$folder/venv/bin/scorecard" "$folder/bin/scorecard"
        echo "$folder/bin" >> "$GITHUB_PATH"

    - name: Restore unmerged trials
      id: restore
      if: inputs.command != 'review'
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        CONFIG: ${{ inputs.config }}
        MODELS: ${{ inputs.models }}
        SCORECARD_TOKEN: ${{ inputs.token }}
      run: exec scorecard --config="$CONFIG" ci restore --models="$MODELS" -- "$COMMAND"

    - name: Restore the embedded models
      id: weights
      if: steps.restore.outputs.weights != '' && (inputs.command == 'sweep' || inputs.command == 'measure')
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        key: ${{ steps.restore.outputs.weights }}
        path: |
          ~/.cache/scorecard
          ~/.cache/huggingface/hub

    - name: Plan
      id: plan
      if: inputs.command == 'plan'
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        MODELS: ${{ inputs.models }}
        SERVERS: ${{ inputs.servers }}
        FORCE: ${{ inputs.force || 'false' }}
        SHARDS: ${{ inputs.shards || '1' }}
        SELF_HOSTED: ${{ inputs.self-hosted || 'true' }}
      run: >-
        exec scorecard --config="$CONFIG" ci plan
        --models="$MODELS" --servers="$SERVERS" --force="$FORCE" --shards="$SHARDS" --self-hosted="$SELF_HOSTED"

    - name: Measure
      id: measure
      if: inputs.command == 'sweep' || inputs.command == 'measure'
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        MODELS: ${{ inputs.models }}
        SERVERS: ${{ inputs.servers }}
        FORCE: ${{ inputs.force || 'false' }}
        SHARD: ${{ inputs.shard || '1/1' }}
        SELF_HOSTED: ${{ inputs.self-hosted || 'true' }}
      run: >-
        exec scorecard --config="$CONFIG" ci measure
        --models="$MODELS" --servers="$SERVERS" --force="$FORCE" --shard="$SHARD" --self-hosted="$SELF_HOSTED"

    - name: Hand over the journals
      if: always() && steps.restore.outcome == 'success' && (inputs.command == 'plan' || inputs.command == 'measure')
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.restore.outputs.artifact }}
        path: ${{ inputs.command == 'plan' && steps.restore.outputs.parcel || steps.restore.outputs.spool }}
        if-no-files-found: ignore
        retention-days: 7

    - name: Collect the journals
      if: inputs.command == 'publish'
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: ${{ steps.restore.outputs.artifacts }}
        path: ${{ steps.restore.outputs.parcel }}

    - name: Make the App's token
      id: app
      if: >-
        always() && steps.restore.outcome == 'success' && inputs.app-client-id != ''
        && (inputs.command == 'sweep' || inputs.command == 'publish')
      uses: actions/create-github-app-token@bcd2ba49218906704ab6c1aa796996da409d3eb1 # v3.2.0
      with:
        client-id: ${{ inputs.app-client-id }}
        private-key: ${{ inputs.app-private-key }}
        permission-contents: write
        permission-pull-requests: write

    - name: Publish
      if: always() && steps.restore.outcome == 'success' && (inputs.command == 'sweep' || inputs.command == 'publish')
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        PUBLISH_AS: ${{ inputs.publish-as || 'pull-request' }}
        SCORECARD_TOKEN: ${{ steps.app.outputs.token || inputs.token }}
      run: exec scorecard --config="$CONFIG" ci publish --as="$PUBLISH_AS"

    # This happens on hosted runners only. Safetensors are twice the size of the model that was converted from them.
    # Saved prefixes are large too, and a cache that is never added to would soon hold only outdated ones.
    - name: Drop the converted models' sources
      id: drop
      if: ${{ !cancelled() && steps.measure.outputs.downloaded == 'true' && steps.weights.outputs.cache-hit != 'true' }}
      shell: bash
      run: |
        rm -rf ~/.cache/scorecard/prefixes
        mkdir -p ~/.cache/huggingface/hub
        find ~/.cache/huggingface/hub -name '*.safetensors' -exec sh -c 'rm -f "$(realpath "$1")" "$1"' sh {} \;

    - name: Save the embedded models
      if: ${{ !cancelled() && steps.drop.outcome == 'success' }}
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        key: ${{ steps.restore.outputs.weights }}
        path: |
          ~/.cache/scorecard
          ~/.cache/huggingface/hub

    - name: Lint, lock and diff
      if: inputs.command == 'review'
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
      run: exec scorecard --config="$CONFIG" ci review

    - name: Comment
      if: ${{ !cancelled() && inputs.command == 'review' }}
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        SCORECARD_TOKEN: ${{ inputs.token }}
      run: exec scorecard --config="$CONFIG" ci comment

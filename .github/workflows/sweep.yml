# A job for each model that has work, on the runner that its `runner` labels name. One job publishes for all.
# Until the repository variable SCORECARD_RUNNER holds the label of a self-hosted runner, every job is hosted.
name: Sweep

# Never add a pull request trigger here: it would run a fork's code on a self-hosted machine.
on:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      models: {description: "Model tags, as a,b. Default: all."}
      servers: {description: "Servers, as x,all. Default: all."}
      force: {description: "Measure the selection again.", type: boolean}
      shards: {description: "Jobs to split each model into.", default: "1"}

permissions: {}

concurrency:
  group: scorecard-sweep
  queue: max

jobs:
  plan:
    runs-on: ${{ vars.SCORECARD_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 20
    permissions:
      contents: read
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          activate-environment: true
      - run: uv sync --frozen
      - id: plan
        uses: ./ # zizmor: ignore[self-repository] act and actionlint, which check this file, do not know `$/`
        with:
          command: plan
          install: false
          models: ${{ inputs.models }}
          servers: ${{ inputs.servers }}
          force: ${{ inputs.force }}
          shards: ${{ inputs.shards }}
          self-hosted: ${{ vars.SCORECARD_RUNNER != '' }}

  measure:
    needs: plan
    if: needs.plan.outputs.matrix != ''
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: ${{ vars.SCORECARD_RUNNER && 720 || 340 }} # a hosted job has to hand over within 6 hours
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          activate-environment: true
      - run: uv sync --frozen
      - uses: ./ # zizmor: ignore[self-repository] act and actionlint, which check this file, do not know `$/`
        with:
          command: measure
          install: local
          gpu: ${{ vars.SCORECARD_GPU }}
          models: ${{ matrix.model }}
          servers: ${{ inputs.servers }}
          force: ${{ inputs.force }}
          shard: ${{ matrix.shard }}

  publish:
    needs: [plan, measure]
    if: always() && needs.plan.result == 'success'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write # pushes the results
      pull-requests: write # opens their pull request
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] act and actionlint, which check this file, do not know `$/`
        with:
          command: publish

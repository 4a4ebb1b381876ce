# Runs anyone's code, so it stays on hosted runners and is given no secret.
name: Pull request

on: pull_request

permissions: {}

concurrency:
  group: pull-request-${{ github.ref }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      pull-requests: write # for the comment; GitHub makes it read-only for a fork
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 2 # the base is the first parent
          persist-credentials: false
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          activate-environment: true
      - run: uv sync --frozen
      - uses: ./ # zizmor: ignore[self-repository] act and actionlint, which check this file, do not know `$/`
        with:
          command: review
          install: false

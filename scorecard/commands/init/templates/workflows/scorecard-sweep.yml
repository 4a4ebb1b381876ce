# Measures what is stale on your GPU machine, and keeps one pull request with the results up to date.
name: Scorecard sweep

# Never add a pull request trigger here: it would run a fork's code on your machine.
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

permissions: {}

concurrency:
  group: scorecard-sweep
  queue: max

jobs:
  sweep:
    runs-on: [self-hosted, gpu]
    timeout-minutes: 720
    permissions:
      contents: write # pushes the results
      pull-requests: write # opens their pull request
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # Install what your servers need here.
      # A placeholder: name the repository that holds scorecard's source, and one of its commits.
      - uses: REPLACE-ME/scorecard@0000000000000000000000000000000000000000
        with:
          models: ${{ inputs.models }}
          servers: ${{ inputs.servers }}
          force: ${{ inputs.force }}

# Measures what is stale, and keeps one pull request with the results up to date. It reads two repository variables:
#   SCORECARD_RUNNER  the label of your own machine. Without it, a hosted runner measures the models that it can.
#   SCORECARD_GPU     the embedded engine's build for that machine's GPU, such as cu128.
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
    runs-on: ${{ vars.SCORECARD_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: ${{ vars.SCORECARD_RUNNER && 720 || 340 }} # a hosted job has to publish within 6 hours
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
          install: local
          gpu: ${{ vars.SCORECARD_GPU }}
          self-hosted: ${{ vars.SCORECARD_RUNNER != '' }}
          models: ${{ inputs.models }}
          servers: ${{ inputs.servers }}
          force: ${{ inputs.force }}

# Says what a pull request does to the scorecard. It needs no model, and must stay on a hosted runner.
name: Scorecard review

on: pull_request

permissions: {}

concurrency:
  group: scorecard-review-${{ github.ref }}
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
      # Install what your servers need here.
      # A placeholder: name the repository that holds scorecard's source, and one of its commits.
      - uses: REPLACE-ME/scorecard@0000000000000000000000000000000000000000
        with:
          command: review

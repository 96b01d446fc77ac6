# Keeps a migration done: a pull request fails if it adds a file that the migration
# would have to change. The patterns, filters and done-when are those in
# ralph-fanout.toml. Copy this to .github/workflows/, and set the variable
# RALPH_VERSION to the tag or commit of ralph-fanout to install.
name: Migration check

on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          # --against needs the other branch, and the commit where this one left it.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false

      # Also install the tools that done-when or errors-from runs.
      - name: Install
        env:
          VERSION: ${{ vars.RALPH_VERSION }}
        run: go install "github.com/ralph-fanout/ralph-fanout/cmd/ralph-fanout@${VERSION:?set the variable RALPH_VERSION}"

      # Once no offender is left, drop --against.
      - name: Check
        run: ralph-fanout check --against "origin/$GITHUB_BASE_REF"

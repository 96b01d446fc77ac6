# Migrates a Node project with the task in its PROMPT.md, and opens a draft pull
# request with what landed. Copy it to .github/workflows/, and in the settings:
#   - add the secret ANTHROPIC_API_KEY;
#   - set the variable RALPH_VERSION to the tag or commit of ralph-fanout to install;
#   - allow GitHub Actions to create pull requests.
name: Migrate

on:
  workflow_dispatch:
    inputs:
      pattern:
        description: Files to migrate
        default: src/**/*.js
        required: true
      budget:
        description: Pause at this many dollars
        default: "20"
        required: true

permissions:
  contents: write
  pull-requests: write

concurrency: migrate

jobs:
  migrate:
    runs-on: ubuntu-latest
    timeout-minutes: 330
    env:
      # Every ralph-fanout command below reads this.
      RALPH_FANOUT_BRANCH: ralph/ci-${{ github.run_id }}-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          # The agents must not find a token that can push.
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - uses: actions/setup-node@v5
        with:
          node-version: lts/*

      - name: Install
        env:
          VERSION: ${{ vars.RALPH_VERSION }}
        run: |
          go install "github.com/ralph-fanout/ralph-fanout/cmd/ralph-fanout@${VERSION:?set the variable RALPH_VERSION}"
          npm install --global @anthropic-ai/claude-code
          npm ci
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'

      # The step fails unless every unit is done; what landed is still published.
      # Nobody is there to answer, so the agents decide and leave notes for the report.
      - name: Migrate
        id: migrate
        timeout-minutes: 300
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          PATTERN: ${{ inputs.pattern }}
          RALPH_FANOUT_BUDGET: ${{ inputs.budget }}
        run: ralph-fanout migrate "$PATTERN" --agent claude --jobs 4 --max-wait 30m --no-questions

      - name: Report
        id: report
        if: ${{ !cancelled() && steps.migrate.outcome != 'skipped' }}
        run: |
          ralph-fanout report >> "$GITHUB_STEP_SUMMARY"
          landed=$(ralph-fanout status --json | jq '[.units[] | select(.state == "landed")] | length')
          echo "landed=$landed" >> "$GITHUB_OUTPUT"
          ralph-fanout report --html "$RUNNER_TEMP/run.html"

      # The page holds prompts, logs and diffs, and anyone who can read the repository can download it.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.report.outcome == 'success' }}
        with:
          name: run
          path: ${{ runner.temp }}/run.html

      # GitHub starts no workflow for a request opened with its own token; give
      # GH_TOKEN an app's token if you need them.
      - name: Open a pull request
        if: ${{ !cancelled() && steps.report.outputs.landed > 0 }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          ralph-fanout pr --draft --base "$GITHUB_REF_NAME"

# Loads production. It is skipped until the repository has the variable API_URL; it also needs
# the secrets API_TOKEN and POSTGRES_URL, and WEBHOOK_URL for alerts.
# GitHub stops a public repository's schedules after 60 days without activity, and a run that
# never starts sends no alert: watch the history table too.
name: Nightly

on:
  schedule:
    - cron: "17 3 * * *" # UTC
  workflow_dispatch:
    inputs:
      start:
        description: Backfill from this date (empty for an ordinary run)
      end:
        description: Up to this date, which is left out

permissions:
  contents: read

concurrency: production # one run at a time

jobs:
  load:
    if: vars.API_URL != ''
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: python -m pip install uv
      - run: uv sync --locked --no-dev
      # The runner's disk is thrown away, which is fine: the cursor is kept in PostgreSQL.
      # `timeout` stops the load before GitHub does, so that there is time to send the alert.
      - run: >-
          timeout 50m .venv/bin/python pipeline.py --traceback
          ${START:+--start "$START"} ${END:+--end "$END"}
        env:
          START: ${{ inputs.start }}
          END: ${{ inputs.end }}
          JOB__ENVIRONMENT: prod
          JOB__WEBHOOK_URL: ${{ secrets.WEBHOOK_URL }}
          SOURCES__API__BASE_URL: ${{ vars.API_URL }}
          SOURCES__API__TOKEN: ${{ secrets.API_TOKEN }}
          DESTINATION__PROD__CREDENTIALS: ${{ secrets.POSTGRES_URL }}

# To run on GitHub: move this file to .github/workflows/, commit the folder with its inbox,
# and set the repository variable WEATHER_URL to an archive that GitHub can reach.
name: Flights and weather

on:
  schedule: # in a public repository, GitHub stops a schedule after 60 days without activity
    - cron: "17 5 * * *" # UTC
  workflow_dispatch:

permissions:
  contents: read

concurrency: flights-and-weather # one run at a time

jobs:
  update:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: pip install "dlt[duckdb]>=1.31,<2" pandas pyarrow "sqlglot<30.22"

      # The runner's disk is thrown away after each run, so the database waits in GitHub's cache.
      # A cache can vanish at any time. The script then loads everything again, which works only
      # while the sources still hold their history. If yours do not, use a database server.
      - uses: actions/cache@v6
        with:
          path: flights.duckdb
          key: flights-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: flights-

      # Without --end, the weather runs up to today.
      - name: Update
        run: python pipeline.py --inbox inbox --api-url "$WEATHER_URL" --start 2013-01-01 --end 2014-01-01
        env:
          WEATHER_URL: ${{ vars.WEATHER_URL }}

      # A copy to download. Anyone who can read the repository can read it.
      - uses: actions/upload-artifact@v7
        with:
          name: flights
          path: flights.duckdb
          retention-days: 7

name: warehouse
profile: duckdb

flags:
  send_anonymous_usage_stats: false

models:
  warehouse:
    +materialized: table

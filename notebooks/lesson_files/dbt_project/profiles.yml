duckdb:
  target: local
  outputs:
    local:
      type: duckdb
      path: warehouse.duckdb
      schema: analytics
      keep_open: false  # release the file after each command, so that dlt can write to it
      settings:
        TimeZone: UTC

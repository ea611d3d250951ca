"""The switches that keep the course's libraries from calling home."""

NO_TELEMETRY = {
    "RUNTIME__DLTHUB_TELEMETRY": "false",
    "DO_NOT_TRACK": "1",  # dbt
    "DAGSTER_DISABLE_TELEMETRY": "1",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "MARIMO_SKIP_UPDATE_CHECK": "1",
}

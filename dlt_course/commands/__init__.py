"""One module for each `dlt-course` command."""

"""The `dlt-course` command: the learner's copy of the lessons, and running them."""

"""`python -m dlt_course` is `dlt-course`, in that Python's environment."""

from dlt_course.cli import main

main()

"""The learner's own copy of the lessons: making it, updating it and reading its progress."""

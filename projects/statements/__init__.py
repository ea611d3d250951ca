"""A package only so that mypy can tell one project's stub and solution from another's."""

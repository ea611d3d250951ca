"""Marking a room's notebooks and projects. docs/grading.md states the rules."""

"""Trials: a learner's pipeline, run as a black box against a source that misbehaves."""

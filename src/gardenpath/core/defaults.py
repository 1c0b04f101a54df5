"""Defaults that the command line shows without importing anything heavy."""

from collections.abc import Callable

MODEL = "openai-community/gpt2"
BASELINE = "frequency + length + position"
KEPT = "kept"
"""In a provenance record, a long fact as JSON text; only a predictor's first column has it."""

Progress = Callable[[str, int, int], None]
"""Called with a task's name, the work done and the total work."""

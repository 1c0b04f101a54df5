"""Defaults that the command line shows without importing anything heavy."""

import math
from collections.abc import Callable

MODEL = "openai-community/gpt2"
ALIGNER = "facebook/wav2vec2-base-960h"
BASELINE = "frequency + length + position"
PER_NAT = {"bits": 1 / math.log(2), "nats": 1.0}
TEXT = "text"
"""The unit of a column that holds no numbers."""
ALL_REGIONS = "(all)"
"""The region of a contrast that pools them all."""
KEPT = "kept"
"""In a provenance record, a long fact as JSON text; only a predictor's first column has it."""

Progress = Callable[[str, int, int], None]
"""Called with a task's name, the work done and the total work."""

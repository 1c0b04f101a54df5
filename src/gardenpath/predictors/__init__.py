"""Word-by-word predictors. Each lives in its own file here, and is importable by class name."""

from typing import Any


def __getattr__(name: str) -> Any:
    if name[:1].isupper():
        from gardenpath.predictors.registry import registered

        for predictor in registered().values():
            if predictor.__name__ == name:
                return predictor
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

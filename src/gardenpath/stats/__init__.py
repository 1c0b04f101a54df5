"""Regression, resampling and formulas, on plain arrays and tables."""

"""Measures of recorded speech."""

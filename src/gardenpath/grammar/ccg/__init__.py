"""Combinatory categorial grammar."""

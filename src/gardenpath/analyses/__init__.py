"""Analyses of annotated word tables."""

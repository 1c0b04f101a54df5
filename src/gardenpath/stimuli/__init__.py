"""Texts, word tables and TextGrids, read as stimuli."""

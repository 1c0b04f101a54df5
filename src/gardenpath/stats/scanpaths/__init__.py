"""Point-process and duration models of fixations (Re et al., 2025)."""

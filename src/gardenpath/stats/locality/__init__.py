"""Local entropy of automata and corpora, and perturbed languages (Someya et al., 2025)."""

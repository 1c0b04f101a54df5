"""Eye movements: reading measures, and models of scanpaths."""

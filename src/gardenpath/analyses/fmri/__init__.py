"""Which word-by-word predictors explain BOLD, in regions or in voxels."""

"""Public data sets: download, check and convert."""

"""Trees, their file formats, and what is counted on them."""

"""Results and word tables as one self-contained HTML page."""

"""Finding and loading pretrained networks, and where they run."""

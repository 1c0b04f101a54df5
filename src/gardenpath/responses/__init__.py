"""Reading times, ERPs and ratings, and their join to a word table."""

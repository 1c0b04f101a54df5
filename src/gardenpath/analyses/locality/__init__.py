"""Information locality: what makes a language hard to learn."""

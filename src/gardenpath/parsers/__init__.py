"""Trainable parsers over a pretrained encoder."""

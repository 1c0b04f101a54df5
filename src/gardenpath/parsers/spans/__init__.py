"""Constituency and CCG parsers, which score a sentence's tokens and spans."""

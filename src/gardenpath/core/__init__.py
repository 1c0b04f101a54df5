"""Types, errors, tables and alignment that every other layer shares."""

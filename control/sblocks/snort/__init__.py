"""Reads Snort-style rules into the rows of a table of signatures."""

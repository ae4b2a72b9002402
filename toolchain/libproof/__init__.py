"""Proves libVig's C against its contracts, for every capacity."""

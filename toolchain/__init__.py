"""Compiling, exploring, building and running NFs, and the command line."""

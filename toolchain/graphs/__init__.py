"""Graphs of elements, in the style of Click. Each compiles to an ordinary NF, with its spec."""

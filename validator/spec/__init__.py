"""The spec language: Python syntax, read and evaluated symbolically, never run."""

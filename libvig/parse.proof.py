"""parse.c has no loop and no state, so its proof needs only the right encoding."""

SOLVE_AS = "bits"

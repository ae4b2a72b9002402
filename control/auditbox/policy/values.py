"""The readers of a policy's times, sizes and traffic classes, which all controllers share."""

from vigil.control.classes import Match, Span, match_of, rule_of
from vigil.toolchain.values import duration, number, share, size

__all__ = ["Match", "Span", "duration", "match_of", "number", "rule_of", "share", "size"]

"""No frame goes back out of the port that it came in by."""

assert port not in out.ports

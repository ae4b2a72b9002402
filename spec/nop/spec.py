"""Every frame leaves unchanged: from port 0 by port 1, and from any other port by port 0."""

COMPLETE = True

return (1 if port == 0 else 0), pkt

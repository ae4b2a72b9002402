"""RateLimit, and rates for each address. Both are ITU-T I.371's virtual scheduling algorithm.

A frame conforms unless it comes over the slack before it is due. Only one that does moves the time.
"""

import passage


def rate_limit(due, limit):
    interval, slack = limit
    if now < due.value - slack:
        return FLAGGED
    due.value = max(now, due.value) + interval
    return USUAL


def is_too_often(hosts, address, limit):
    """An address that finds the table full is not held to any rate."""
    interval, slack = limit
    hosts.expireOlder(now - slack - interval)
    due = hosts[address] if address in hosts else now
    if now < due - slack:
        return True
    hosts[address] = max(now, due) + interval, now
    return False

"""Signatures: the first rule that the packet meets decides, by its action."""

import passage

ACTION_PASS, ACTION_ALERT, BLOCKED = 0, 1, 2


def match_signatures(alarm, rules):
    at = rules.search(TRAFFIC, TCP_FLAGS, PAYLOAD)
    if at == len(rules) or rules[at].action == ACTION_PASS:
        return USUAL, alarm
    return FLAGGED if rules[at].action == ACTION_ALERT else BLOCKED, (SIGNATURE, rules[at].id)

"""StatefulFirewall, as in the paper's 5.1: the state table is tried first, and then the rules.

A flow that was let in under other rules is judged again, as the packet that opened it would be.
"""

import flows

STAGE_RULE, COMMIT_RULES, NAME_RULES, ALLOW = 1, 2, 3, 1
EXTENSION_HEADERS = 0, 43, 44, 51, 60, 135, 139, 140, 253, 254  # RFC 7045, but for ESP


def allows(rules, opening, inbound):
    at = rules.first_match(opening + (inbound, KNOWN))
    return rules[at].action == ALLOW if at < len(rules) else not inbound


def stateful_firewall(alarm, permits, rules, spare, era, timeout):
    if IP_VERSION == 6 and IP_PROTOCOL in EXTENSION_HEADERS:
        return FLAGGED, (DENIED, 0)
    inbound = port != 0
    key = flow_of(inbound)
    permits.expireOlder(now - timeout)
    if key in permits:
        judged, opened_from = permits[key]
    elif IP_VERSION and (IP_PROTOCOL != PROTOCOL_ID_TCP or OPENS_TCP):
        judged, opened_from = -1, int(inbound)
    else:
        return FLAGGED, (DENIED, 0)
    if judged != era.value:
        opening, way = flow_of(inbound != (opened_from != 0)), int(opened_from != 0)
        if not (allows(spare, opening, way) if era.value % 2 else allows(rules, opening, way)):
            del permits[key]
            return FLAGGED, (DENIED, 0)
    permits[key] = (era.value, opened_from), now
    return flagged_if(key not in permits, alarm, DENIED, 1)


def stage_rule(rules, msg):
    def prefix(at):
        return int(msg[at : at + 16]), int(msg[at + 16 : at + 32]), msg[at + 32]

    def ports(at):
        return int(msg[at : at + 2]), int(msg[at + 2 : at + 4])

    rule = msg[6], msg[7], (msg[8], msg[9]), prefix(10), ports(43), prefix(47), ports(80)
    if int(msg[2:6]) < len(rules):
        rules[int(msg[2:6])] = rule
    elif int(msg[2:6]) == len(rules):
        rules.append(rule)


def take_message(msg, rules, spare, era):
    """Only the list that is not in force can be written."""
    if len(msg) == 6 and msg[1] == COMMIT_RULES:
        era.value = (2 * int(msg[2:6]) + 1 - era.value % 2) % 2**32
    elif len(msg) == 6 and msg[1] == NAME_RULES:
        era.value = (2 * int(msg[2:6]) + era.value % 2) % 2**32
    elif len(msg) == 84 and msg[1] == STAGE_RULE:
        if era.value % 2:
            stage_rule(rules, msg)
        else:
            stage_rule(spare, msg)

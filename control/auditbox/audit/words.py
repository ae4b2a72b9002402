"""The phrases that the text, the captures' comments and the page share."""

from datetime import UTC, datetime, timedelta

from vigil.control.auditbox.audit.evidence import Data

DAMAGED = "from a damaged log"
TAGS = {"valid": "tag valid", "wrong": "tag wrong", "no_key": "tag not rechecked: no such key"}
_COUNTED = {
    "missing": "frame",
    "overflow": "violation",
    "samples_lost": "sample",
}
_UNITS = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}


def when(time: int, precise: bool = True) -> str:
    moment = datetime.fromtimestamp(0, UTC) + timedelta(microseconds=time // 1000)
    return moment.strftime("%Y-%m-%d %H:%M:%S" + ".%f" * precise + " UTC")


def period(first: int, last: int) -> str:
    start, end = when(first, precise=False), when(last, precise=False)
    if start == end:
        return start
    return f"{start.removesuffix(' UTC')} to {end.removeprefix(start[:11])}"


def count(number: int, noun: str, nouns: str = "") -> str:
    return f"{number:,} {noun if number == 1 else nouns or noun + 's'}"


def duration(nanoseconds: int) -> str:
    for unit, seconds in _UNITS.items():
        if nanoseconds and nanoseconds % (seconds * 10**9) == 0:
            return count(nanoseconds // (seconds * 10**9), unit)
    return f"{nanoseconds / 10**9:g} seconds"


def every(nanoseconds: int) -> str:
    return f"every {duration(nanoseconds).removeprefix('1 ')}"


def packet_id(number: int) -> str:
    return f"{number:#014x}"


def flow_id(number: int) -> str:
    return f"{number:#010x}"


def identity(of: Data) -> str:
    flow = "" if of["flow"] is None else f", flow {flow_id(of['flow'])}"
    return f"packet {packet_id(of['packet'])}{flow}"


def stamp(trailer: Data) -> str:
    sequence = "" if trailer["sequence"] is None else f", seqNum {trailer['sequence']}"
    return f"epoch {trailer['epoch']}{sequence}"


def place(finding: Data) -> str:
    file = finding["file"] or "your copy of the checkpoints"
    return file + ("" if finding["offset"] is None else f", byte {finding['offset']}")


def change(of: Data) -> str:
    if of["before"] is None:
        return f"{of['field']} added: {of['after']}"
    if of["after"] is None:
        return f"{of['field']} removed: {of['before']}"
    return f"{of['field']}: {of['before']} -> {of['after']}"


def title(alert: Data) -> str:
    noun = "frame" if alert["examples"] else _COUNTED.get(alert["kind"], "time")
    many = alert["count"] > 1 or alert["kind"] in _COUNTED
    return f"{alert['kind']} at {alert['node']}" + f", {count(alert['count'], noun)}" * many


def edge(alert: Data) -> str:
    """Empty for an alert that is not about frames."""
    if not (its := alert["edge"]):
        return "It names no edge of the policy that leads here." if alert["examples"] else ""
    lines = ", ".join(map(str, its["lines"]))
    where = f" (policy line{'s' * (len(its['lines']) > 1)} {lines})" if lines else ""
    named = f"{its['source']} -> {its['target']}{where}"
    if alert["claimed"]:
        return f"Its trailer claims the edge {named}, but anyone could have written that."
    return f"The edge is {named}."


def example(of: Data, claimed: bool) -> str:
    if not (trailer := of["trailer"]):
        return str(of["summary"])
    expected = "" if of["expected_sequence"] is None else f" and not {of['expected_sequence']}"
    return f"{of['summary']}; {'claims ' * claimed}{identity(trailer)}, {stamp(trailer)}{expected}"


def origin(hop: Data) -> str:
    """How a hop's frame came to be."""
    source = hop["source"]
    if hop["repeats"]:
        return f"the frame of hop {hop['repeats']} again: the fabric replayed it"
    if hop["claimed"]:
        return "no node logged sending it, so its trailer is only a claim"
    if not hop["sent"] and not hop["received"]:
        return f"sent by {source}; no sample of it is logged"
    unlogged = "" if hop["sent"] else f" (the log of {source} has no record of sending it)"
    if hop["changes"] is None:
        return f"sent by {source}{unlogged}"
    return f"{source} changed {'these' if hop['changes'] else 'nothing'}{unlogged}"


def checked(hop: Data) -> str:
    seen = [s for s in (hop["sent"], hop["received"]) if s] or hop["violations"]
    tags = ", ".join(dict.fromkeys(TAGS[sighting["tag"]] for sighting in seen))
    changed = any(violation["changes"] for violation in hop["violations"])
    return tags + " as sent" * (changed and tags == TAGS["valid"])


def violation(of: Data, hop: Data) -> str:
    extra = hop["received"] and of["kind"] != "gap"
    return f"{of['kind']} at {of['node']}{', for another copy' if extra else ''}"


def damaged(hop: Data) -> bool:
    return any(s and not s["log_sound"] for s in (hop["sent"], hop["received"], *hop["violations"]))

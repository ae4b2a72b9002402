"""The statements of a rule file."""

import re

import pyparsing as pp
from vigil.control.statements import EQUALS, NAME, NUMBER, TEXT, Grammar, choice, keywords, token

_RESERVED = r"(?!(from|to|ports?|flags|type|fragments?|later|and)\b)"
_WORD = rf"{_RESERVED}((?!->)[^\s#,])+"
_RANGE = rf"{_RESERVED}(\d+\s*[-:]\s*\d+\b|((?!->)[^\s#,])+)"


def _list(item: str, name: str) -> pp.ParserElement:
    """One token, for a token to each item makes a long file slow to refuse."""
    items = token(rf"(?i){item}(\s*,\s*{item})*", name)
    return pp.Group(items.add_parse_action(lambda it: re.sub(r"\s", "", it[0].lower()).split(",")))


def _word(name: str) -> pp.ParserElement:
    return token(f"(?i){_WORD}", name).add_parse_action(lambda found: found[0].lower())


def _side(word: str, label: str) -> pp.ParserElement:
    ports = choice("ports", "port") - _list(_RANGE, "ports")(f"{label}_ports")
    addresses = _list(_WORD, "a prefix")(label)
    return pp.Opt(keywords(word) - (ports | addresses + pp.Opt(ports)).set_name("a prefix"))


_MATCH = (
    pp.Opt(_word("")("protocol"))
    + _side("from", "source")
    + _side("to", "target")
    + pp.Opt(keywords("flags") - _list(_WORD, "TCP flags")("flags"))
    + pp.Opt(keywords("type") - _word("an ICMP type")("type"))
    + pp.Opt(
        keywords("later")("later") - choice("fragments", "fragment")
        | choice("fragments", "fragment")("fragment")
    )
)
_CHANGES = (
    token("->", "`->`")
    + _side("from", "new_source")
    + _side("to", "new_target")
    + pp.Opt(keywords("and") - keywords("accept")("accept"))
)
_EXAMPLE = "[tcp] [from 10.0.0.0/8 [port 1024-65535]] [to 192.0.2.1[, ...] [port 80[, 443]]]"
_FORMS = {
    "accept": (_MATCH, f"accept {_EXAMPLE}"),
    "drop": (_MATCH, f"drop {_EXAMPLE}"),
    "rewrite": (
        _MATCH + _CHANGES,
        "rewrite [tcp] to 192.0.2.1 [port 80] -> [from ...] to 10.0.0.5 [port 8080] [and accept]",
    ),
    "if": (_MATCH, f"if {_EXAMPLE}"),
    "else": (pp.Opt(keywords("if")("if") - _MATCH), "else [if udp]"),
    "end": (pp.Empty(), "end"),
    "box": (NAME("value"), "box office"),
    "processors": (EQUALS + NUMBER("value"), "processors 3"),
    "blinds": (EQUALS + NUMBER("value"), "blinds 1024"),
    "dummies": (EQUALS + TEXT("value"), "dummies 10%"),
    "renew": (
        (keywords("every") - TEXT("value") | choice("never")("value")).set_name(
            "`every` or `never`"
        ),
        "renew every 1m",
    ),
}
statements = Grammar("rule file", _FORMS, too_long="split it into several").statements

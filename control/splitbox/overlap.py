"""Refuses two actions that set the same field of some packet. Their shares would cancel."""

from collections import defaultdict
from collections.abc import Sequence
from ipaddress import IPv4Address

from vigil.control.splitbox import model
from vigil.control.splitbox.model import WRITABLE, Field, Node
from vigil.control.splitbox.tree import Tree
from vigil.validator.bits import bits, bitwise
from vigil.validator.errors import InputError, Location, UndecidedError
from vigil.validator.models import Model
from vigil.validator.solver import Solver
from vigil.validator.terms import FALSE, TRUE, Term, any_of, const, eq, ite, unknown

_SECONDS = 60
_BLOCK = unknown("a packet's block", 0, 2**128 - 1)


def _read(field: Field) -> Term:
    return bits(_BLOCK, field.start, field.width)


def _has(kind: int) -> Term:
    return bits(_BLOCK, kind.bit_length() - 1, 1)


def _is_real() -> Term:
    """Whether some IPv4 packet has this block."""
    icmp, tcp, udp = (eq(_read(model.PROTOCOL), it) for it in (model.ICMP, model.TCP, model.UDP))
    ports, detail, later = map(_has, (model.HAS_PORTS, model.HAS_DETAIL, model.IS_LATER_FRAGMENT))
    fitting = ite(ports, ite(detail, tcp, udp), ~detail | icmp)
    return _has(model.IS_IPV4) & fitting & (~later | _has(model.IS_FRAGMENT) & ~ports & ~detail)


def _taken(nodes: Sequence[Node]) -> list[Term]:
    """When each node's action is."""
    reached, taken = defaultdict[int, Term](lambda: FALSE, {0: TRUE}), []
    for at, node in enumerate(nodes):
        meets = eq(bitwise("bitand", _BLOCK, const(node.mask)), node.match)
        taken.append(reached[at] & meets)
        reached[node.yes] |= taken[-1]
        reached[node.no] |= reached[at] & ~meets
    return taken


def _example(found: Model) -> str:
    def end(address: Field, port: Field) -> str:
        ports = f" port {found(_read(port))}" * found(_has(model.HAS_PORTS))
        return f"{IPv4Address(found(_read(address)))}{ports}"

    protocol = found(_read(model.PROTOCOL))
    name = {model.ICMP: "icmp", model.TCP: "tcp", model.UDP: "udp"}.get(protocol)
    ends = end(model.SOURCE, model.SOURCE_PORT), end(model.TARGET, model.TARGET_PORT)
    return "{} from {} to {}".format(name or f"protocol {protocol}", *ends)


def refuse_overlap(tree: Tree) -> None:
    """It is exact: rewrites that no one packet can meet are let through."""
    taken, solver = _taken(tree.nodes), Solver(_SECONDS)
    for field in WRITABLE:
        writers = [at for at, node in enumerate(tree.nodes) if node.projection & field.mask]
        earlier, clashes = FALSE, []
        for at in writers:
            clashes.append(earlier & taken[at])
            earlier |= taken[at]
        try:
            found = solver.solve(any_of(clashes) & _is_real())
        except UndecidedError:
            message = f"cannot tell in {_SECONDS} s whether the rewrites overlap"
            remedy = "end them with `and accept`"
            raise InputError(message, Location(tree.places[0].file), remedy) from None
        if found:
            first, second, *_ = (tree.places[at] for at in writers if found(taken[at]))
            message = (
                f"this rewrite overlaps that of line {first.line}: both set the {field.name} of "
                f"{_example(found)}, and their shares would cancel"
            )
            remedy = "end the first with `and accept`, or put them under `if` and `else`"
            raise InputError(message, second, remedy)

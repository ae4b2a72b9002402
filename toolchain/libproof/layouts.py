"""Arrays of C structs whose every field is an unknown function of the index."""

from collections.abc import Iterator
from dataclasses import dataclass

from vigil.toolchain.debuginfo import DebugInfo
from vigil.validator.bits import signed, wrap
from vigil.validator.buffers import Buffer
from vigil.validator.errors import UndecidedError
from vigil.validator.terms import FALSE, Function, Term, addends, eq, ite, linear

# A call takes the largest ghost number at most _GHOST_STEP further from _GHOST_START, so no run
# gets near the limit. A state beyond it would be one that no proof covers.
GHOST_LIMIT, _GHOST_START, _GHOST_STEP = 1 << 128, 1 << 96, 256


def moves_slowly(value: Term, step: int = _GHOST_STEP) -> bool:
    """Whether it is small, or within a step of a ghost number that the call began with."""
    if max(-value.lo, value.hi) <= _GHOST_START or value.op == "apply":
        return True
    if value.op == "ite":
        return all(moves_slowly(arm, step) for arm in value.args[1:])
    pairs, constant = addends(value)
    if value.op != "sum" or len(pairs) != 1 or abs(pairs[0][0]) != 1 or abs(constant) > step:
        return False
    return moves_slowly(pairs[0][1], step - abs(constant))


@dataclass(frozen=True)
class Field:
    offset: int
    size: int
    is_signed: bool = False
    points_to: "Layout | None" = None

    def number(self, word: Term) -> Term:
        return signed(word, 8 * self.size) if self.is_signed else word


@dataclass(frozen=True)
class Layout:
    """An element type. The one field of a plain integer has an empty name."""

    size: int
    fields: dict[str, Field]


def integers(size: int) -> Layout:
    return Layout(size, {"": Field(0, size)})


class Types(DebugInfo):
    """The structs in a module's debug information, with nested fields brought to the top."""

    def _fields(self, ref: str, name: str, offset: int) -> Iterator[tuple[str, Field]]:
        node = self._plain(ref)[0]
        size = int(node.get("size", 0)) // 8
        match node.get("tag"):
            case "DW_TAG_structure_type":
                for inner in self._elements(node):
                    start = offset + int(inner.get("offset", 0)) // 8
                    yield from self._fields(inner["baseType"], inner["name"], start)
            case "DW_TAG_array_type":
                step = self._layout(node["baseType"]).size
                for at in range(size // step):
                    yield from self._fields(node["baseType"], f"{name}{at}", offset + at * step)
            case "DW_TAG_pointer_type":
                yield name, Field(offset, size, points_to=self._layout(node.get("baseType", "")))
            case _ if size:
                yield name, Field(offset, size, node.get("encoding") == "DW_ATE_signed")

    def _layout(self, ref: str) -> Layout:
        return Layout(int(self._plain(ref)[0].get("size", 0)) // 8, dict(self._fields(ref, "", 0)))

    def named(self, name: str) -> Layout:
        pattern = f'DW_TAG_typedef, name: "{name}"'
        if (ref := next((r for r, line in self._nodes.items() if pattern in line), None)) is None:
            raise UndecidedError(f"the C has no type {name}")
        return self._layout(ref)


class Unknown(Buffer):
    """Any array of one layout. It can be read only a whole field at a time."""

    def __init__(self, name: str, layout: Layout) -> None:
        super().__init__()
        self._name, self._layout = name, layout

    def _read(self, offset: Term, size: int) -> Term:
        stride, (pairs, constant) = self._layout.size, addends(offset)
        if stride == 1 < size:
            return self._cell_by_cell(offset, size)
        for name, field in self._layout.fields.items():
            whole = all(factor % stride == 0 for factor, _ in pairs)
            if whole and (field.offset, field.size) == (constant % stride, size):
                index = linear(((f // stride, atom) for f, atom in pairs), constant // stride)
                lowest = -(1 << 8 * size - 1) if field.is_signed else 0
                function = Function(f"{self._name}.{name}", lowest, lowest + (1 << 8 * size) - 1)
                return wrap(function(index), 8 * size)
        raise UndecidedError(f"the C reads {self._name} otherwise than by its fields")


class Summed(Unknown):
    """Any bytes, with the sum of their first so many as a function that `definition` defines."""

    def __init__(self, name: str) -> None:
        super().__init__(name, integers(1))
        self._total = Function(f"{name}.word_sum", 0, 1 << 40)

    def _sum(self, start: Term, end: Term, anchor: Term) -> Term:
        if start is not FALSE or anchor is not FALSE:
            raise UndecidedError("a contract sums only from the start of its bytes")
        return self._total(end)

    def definition(self, count: Term) -> Term:
        """It holds for every count. Words are big-endian, so an even byte is a high one."""
        byte = self.read(count)
        step = eq(
            self._total(count + 1), self._total(count) + ite(wrap(count, 1), byte, 256 * byte)
        )
        return eq(self._total(0), 0) & step


class GhostWrite(Buffer):
    """A ghost array is a buffer whose cells are whole numbers of any size."""

    def __init__(self, before: Buffer, when: Term, index: Term, value: Term) -> None:
        super().__init__()
        self._before, self._when, self._index, self._value = before, when, index, value

    def _read(self, offset: Term, size: int) -> Term:
        return ite(self._when & eq(offset, self._index), self._value, self._before.read(offset))

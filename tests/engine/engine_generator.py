"""Random C: expressions, statements, and whole NFs that are made of those and of templates."""

import random
import re
from dataclasses import dataclass
from itertools import count, cycle
from pathlib import Path

from engine_native import Input

HERE = Path(__file__).parent
WIDTHS = {f"{sign}{width}": width for sign in "ui" for width in (8, 16, 32, 64, 128)}
TYPES = list(WIDTHS)
LEAST_FRAME = 48  # a shorter one is dropped, so that a scene may read this far


@dataclass(frozen=True)
class Template:
    name: str
    notes: tuple[str, ...]
    text: str


def _templates(file):
    sections = re.findall(r"^== (.*)\n((?:(?!== ).*\n)*)", (HERE / file).read_text(), re.M)
    return [Template(head.split()[0], tuple(head.split()[1:]), text) for head, text in sections]


IDIOMS, FAULTS = _templates("engine_idioms.txt"), _templates("engine_faults.txt")


def _promoted(type_):
    return type_ if WIDTHS[type_] >= 32 else "i32"


class Generator:
    """Unless it is careless, what it writes has no undefined behaviour on any input."""

    def __init__(self, seed, careless=False):
        self.random, self.careless = random.Random(seed), careless
        self.pick, self.below = self.random.choice, self.random.randrange
        self._numbers = count()
        self._definitions, self._helpers = [], []

    def name(self, stem):
        return f"{stem}{next(self._numbers)}"

    def constant(self, type_):
        power = 1 << self.pick([7, 8, 15, 16, 31, 32, 63, 64, 127, self.below(128)])
        number = self.pick([self.below(9), -self.below(9), power, power - 1, self.below(power)])
        high, low = divmod(number % (1 << 128), 1 << 64)
        return f"({type_})((u128){high}u << 64 | {low}u)" if high else f"({type_}){low}u"

    def expression(self, places, depth):
        """One with no side effects, so that the order of evaluation cannot matter."""
        type_ = self.pick(TYPES)
        if depth == 0:
            return self.pick(places) if self.below(5) else self.constant(type_)
        x, y, z = (self.expression(places, self.below(depth)) for _ in range(3))
        if self.below(2):
            return self._arithmetic(_promoted(type_), f"({type_}){x}", y, places)
        order = self.pick(["<", "<=", ">", ">=", "==", "!="])
        forms = [
            f"({type_}){x}",
            f"({x} {self.pick('&|^')} {y})",
            f"({x} {order} {y})",
            f"(({type_}){x} {order} ({type_}){y} ? {y} : {z})",
            f"({x} {self.pick(['&&', '||'])} {y})",
            f"({x} & 1 ? {self.constant(type_)} : {self.constant(type_)})",
            f"({self.pick(['~', '!', '(bool)'])}{x})",
            f"({x} ?: {y})",
        ]
        return self.pick(forms + [f"{helper}({x}, {y})" for helper in self._helpers[-1:]])

    def _arithmetic(self, type_, x, y, places):
        op, width = self.pick(["+", "-", "*", "/", "%", "<<", ">>", "neg"]), WIDTHS[type_]
        if self.careless and not self.below(3):
            # A variable on the right keeps clang from folding the fault away.
            y = f"({type_}){self.pick(places)}"
            if op in ("<<", ">>"):
                y = f"({y} & {2 * width - 1})"
            return f"(-{y})" if op == "neg" else f"({x} {op} {y})"
        unsigned = f"(u{width})"
        if op == "neg":
            return f"({type_})(-{unsigned}{x})"
        if op in ("<<", ">>"):
            return f"({type_})({unsigned * (op == '<<')}{x} {op} ({y} & {width - 1}))"
        if op in "/%":
            return f"DIVIDE({type_}, {x}, {op}, {y})"
        if type_[0] == "i" and self.below(2):
            return f"(({type_})(i{width // 4}){x} {op} (i{width // 4}){y})"
        return f"({type_})({unsigned}{x} {op} {unsigned}{y})"

    def block(self, places, depth, jumps):
        statements = (self.statement(places, depth, jumps) for _ in range(self.below(1, 4)))
        return "{\n" + "\n".join(statements) + "\n}"

    def statement(self, places, depth, jumps):
        def e():
            return self.expression(places, 2)

        def inner(more_places=(), more_jumps=()):
            return self.block([*places, *more_places], depth - 1, [*jumps, *more_jumps])

        test = self.pick([e(), f"{e()} & 1", f"(u8){self.pick(places)} < {self.below(256)}"])
        new, type_, in_loop = self.name("n"), self.pick(TYPES), ("break;", "continue;")
        match self.below(14 if depth else 5):
            case 0 | 1:
                return f"{self.pick(places)} {self.pick(['', '', '^', '|', '&'])}= {e()};"
            case 2:
                return f"{self.pick(places)} {self.pick('+-*')}= (u128){e()};"
            case 3:
                return f"KEEP({e()});"
            case 4:
                return f"if ({test}) {self.pick(jumps)}"
            case 5 | 6:
                return f"if ({test}) {inner()} else {inner()}"
            case 7:
                body = inner((), in_loop)
                return f"for (int {new} = 0; {new} < ({e()} & 3); {new}++) {body}"
            case 8:
                body = inner((), in_loop)
                return f"{{ int {new} = 0; do {body} while (++{new} < 3 && ({test})); }}"
            case 9:
                labels = self.random.sample(
                    ["case 0", "case 1", "case 2 ... 4", "case 7", "default"], 3
                )
                arms = (
                    f"{at}: {inner((), ['break;'])} {self.pick(['break;', ''])}" for at in labels
                )
                return f"switch ((u8){e()} & 7) {{ {' '.join(arms)} }}"
            case 10:
                return f"{{ {inner((), [f'goto {new};'])} {new}:; }}"
            case 11:
                return f"{{ {type_} {new} = {e()}; {inner([new])} KEEP({new}); }}"
            case 12:
                cell = f"{new}[{self.pick(places)} & 3]"
                body = inner([cell, f"{new}[1]"])
                return f"{{ {type_} {new}[4] = {{{e()}, {e()}}}; {body} KEEP({cell}); }}"
        # Bit-fields are read in casts, as gcc and clang give a wide one different types.
        widths = [
            (t, self.below(1, WIDTHS[t] + 1))
            for t in self.random.choices(TYPES[:3] + TYPES[5:8], k=3)
        ]
        fields = " ".join(f"{t} f{at} : {width};" for at, (t, width) in enumerate(widths))
        members = [f"{new}.f0", f"{new}.f1", f"{new}.f2", f"{new}.whole"]
        return (
            f"{{ struct {self.pick(['', 'PACKED'])} {{ {fields} {type_} whole; }} {new}; "
            + " ".join(f"{member} = {e()};" for member in members)
            + f"{inner(members)} {' '.join(f'KEEP({member});' for member in members)} }}"
        )

    def _variables(self):
        types = self.random.choices(TYPES, k=3)
        return "".join(
            f"{t} {name} = LOAD({t}, {self.below(1, LEAST_FRAME - 15)}); "
            for t, name in zip(types, "abc", strict=True)
        )

    def _scene(self, body, attribute=""):
        name = self.name("scene")
        self._definitions.append(
            f"{attribute} static u128 {name}(vig_packet *pkt, vig_time now) {{\n"
            f"u128 h = 0; {self._variables()}\n{body}\nKEEP(a); KEEP(b); KEEP(c); return h;\n}}"
        )
        return name

    def random_scene(self):
        helper, (result, first, second) = self.name("helper"), self.random.choices(TYPES, k=3)
        self._helpers.clear()
        body = self.block(["x", "y"], 1, ["return x;"])
        self._definitions.append(
            f"static {result} {helper}({first} x, {second} y) {{u128 h = 0; {body} return h ^ y;}}"
        )
        self._helpers.append(helper)
        places = [*"abcabc", f"pkt->data[{self.below(1, LEAST_FRAME)}]", "now"]
        return self._scene("\n".join(self.statement(places, 2, ["return h;"]) for _ in range(4)))

    def template_scene(self, template):
        """engine_idioms.txt says what each hole stands for."""
        self._helpers.clear()
        fixed = {"T": self.pick(TYPES), "U": self.pick(TYPES), "N": str(self.below(2, 7))}
        fixed |= {"S": self.pick(["i32", "i64", "i128"]), "W": self.pick(["8", "16", "32", "64"])}
        offsets = cycle(self.random.sample(range(1, LEAST_FRAME), LEAST_FRAME - 1))
        varying = {
            "e": lambda: f"({self.expression([*'abc'], 1)})",
            "i": lambda: f"pkt->data[{next(offsets)}]",
            "k": lambda: self.constant(fixed["T"]),
        }
        text = re.sub(r"\$(\w)", lambda m: fixed.get(m[1]) or varying[m[1]](), template.text)
        definitions, _, body = text.rpartition("--\n")
        self._definitions.append(definitions)
        return self._scene(
            f"// {template.name}\n{body}", "UNCHECKED" * ("unchecked" in template.notes)
        )

    def _file(self, body):
        return "\n".join(
            [
                (HERE / "engine_prelude.txt").read_text(),
                *self._definitions,
                "vig_verdict nf_process(vig_packet *pkt, vig_time now) {",
                f"if (pkt->len < {LEAST_FRAME}) return VIG_DROP;",
                body,
                "return pkt->data[1] == 3 ? VIG_DROP : pkt->data[1] & 1 ? VIG_BROADCAST",
                "     : vig_forward((pkt->port + pkt->data[2]) % PORTS);\n}\n",
            ]
        )

    def all_of(self, scenes):
        """An NF that runs each scene, and logs what they give."""
        calls = "".join(f"kept[{at}] = {scene}(pkt, now);\n" for at, scene in enumerate(scenes))
        return self._file(f"u128 kept[{len(scenes)}];\n{calls}vig_log(kept, sizeof kept);")

    def one_of(self, scenes):
        """An NF that runs the scene that the frame's first byte names."""
        arms = (f"case {at}: kept = {s}(pkt, now); break;\n" for at, s in enumerate(scenes))
        body = f"u128 kept = 0; switch (pkt->data[0]) {{\n{''.join(arms)}}}"
        return self._file(body + "vig_log(&kept, sizeof kept);")

    def input(self, first_byte=None):
        """Runs of 00, 7f, 80 and ff make the boundary values of every width."""
        length = self.pick([LEAST_FRAME, LEAST_FRAME + 1, self.below(LEAST_FRAME, 80)])
        alphabet = self.pick(
            [
                range(256),
                range(256),
                range(8),
                b"\0\0\0\0\0\x80\1",
                b"\xff\xff\xff\xff\x7f\xfe",
                b"\0\xff\x80\x7f",
                b"aAbB,z\0",
            ]
        )
        frame = bytearray(self.random.choices(alphabet, k=length))
        if first_byte is not None:
            frame[0] = first_byte
        ports = self.pick([2, 3, 64])
        now = self.pick([0, (1 << 62) - 1, self.below(1 << 62)])
        return Input(bytes(frame), self.below(ports), ports, now)

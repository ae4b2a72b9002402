"""Writes the C that defines an NF's settings, tables and counters, and `vig_nf`."""

from collections.abc import Iterator, Sequence

from vigil.toolchain.contracts import contracts
from vigil.toolchain.program import USING_AES, Program
from vigil.validator.interface import CONTROL, INIT, PREFETCH, TICK, Setting, TableType
from vigil.validator.rules import RULE
from vigil.validator.shapes import Group, Scalar, scalars_of
from vigil.validator.structures import LPM, MAGLEV, MAPS

# The structs of <vigil/rules.h> that are one column, by their name and the widths of their fields.
_RANGES = {
    ("vig_ip_prefix", 128, 128, 8): "PREFIX",
    ("vig_port_range", 16, 16): "PORTS",
    ("vig_protocol_range", 8, 8): "PROTOCOLS",
}


def c_number(value: int) -> str:
    """A C expression of type vig_number."""
    if abs(value) >> 64:
        return f"({c_number(value >> 64)} * ((vig_number)1 << 64) + {value % (1 << 64)}u)"
    return f"(vig_number){value}u" if value >= 0 else f"-(vig_number){-value}u"


def c_integer(value: int) -> str:
    return str(value) if abs(value) < 1 << 63 else c_number(value)


def c_bytes(data: bytes) -> str:
    """The harness's byte_string."""
    rows = ("".join(f"\\x{b:02x}" for b in data[at : at + 16]) for at in range(0, len(data), 16))
    return 'BYTES("' + '"\n        "'.join(rows) + '")'


def c_string(text: str) -> str:
    data = text.encode(errors="surrogateescape")
    plain = (chr(b) if 32 <= b < 127 and chr(b) not in '"\\?' else f"\\{b:03o}" for b in data)
    return f'"{"".join(plain)}"'


def _setting_definition(setting: Setting) -> str:
    name, default = setting.name, setting.default % (1 << 8 * setting.size)
    return f'uint{8 * setting.size}_t setting_{name} __asm__("vig_setting_{name}") = {default}u;'


def _setting_row(setting: Setting, prefix: str) -> str:
    numbers = ", ".join(map(c_number, (setting.default, setting.least, setting.most)))
    place = f"&setting_{setting.name}, {setting.size}"
    name = prefix + setting.name
    return f'    {{{numbers}, "{name}", {place}, VIG_UNIT_{setting.unit.upper()}}},'


def _table_definition(table: TableType) -> str:
    name, c_type = table.name, f"vig_{table.structure.c_type}"
    sizes = f"{c_type}_header, {table.key.size if _stores_keys(table) else 0}, {table.value.size}"
    return f"""\
static vig_table_state state_of_{name};
const {c_type} vig_state_{name} = {{{{&state_of_{name}, {sizes}}}}};
int vig_declare_numbers_{name}(vig_number *numbers);"""


def _stores_keys(table: TableType) -> bool:
    return table.structure in (*MAPS, MAGLEV)


def _table_creation(table: TableType) -> str:
    name, fields = table.name, ".seed = {seed[0], seed[1]}"
    for timer in range(len(table.lifetimes)):
        fields += f", .lifetimes[{timer}] = (vig_time)numbers[{timer + 1}]"
    return f"""\
  vig_declare_numbers_{name}(numbers);
  state_of_{name} = (vig_table_state){{{fields}}};
  vig_{table.structure.creator}_create(&vig_state_{name}, (uint64_t)numbers[0]);"""


def _words(scalar: Scalar) -> str:
    if not scalar.words:
        return "NULL, NULL"
    *others, last = (word for word, _ in scalar.words)
    choices = f"{', '.join(others)} or {last}" if others else last
    rows = "".join(f"{{{c_number(value)}, {c_string(word)}}}, " for word, value in scalar.words)
    return f"(const vig_word[]){{{rows}{{0, NULL}}}}, {c_string(choices)}"


def _columns(member: Scalar | Group, name: str, is_root: bool = True) -> Iterator[str]:
    if isinstance(member, Scalar):
        kind = f"VIG_COLUMN_{member.kind.upper()}, VIG_UNIT_{member.unit.upper()}"
        yield f"{{{c_string(name)}, {member.offset}, {member.width}, {kind}, {_words(member)}}}"
        return
    scalars = scalars_of(member)
    widths = [scalar.width for scalar in scalars if scalar.kind == "unsigned"]
    for alias in member.aliases if len(widths) == len(scalars) else ():
        if range_kind := _RANGES.get((alias, *widths)):
            place = f"{scalars[0].offset}, {sum(widths)}"
            yield f"{{{c_string(name)}, {place}, VIG_COLUMN_{range_kind}, 0, NULL, NULL}}"
            return
    fields = [field if is_root else f"{name}.{field}" for field in member.names]
    for at, inner in enumerate(member.members):
        yield from _columns(inner, fields[at] if fields else f"{name}[{at}]", False)


def _loadable_row(table: TableType, prefix: str) -> str:
    name, structure = table.name, table.structure
    key_name = "prefix" if structure is LPM else "key"
    keys = [] if structure.dense else [*_columns(table.key.root, key_name)]
    columns = [*keys, *_columns(table.value.root, "value")]
    fields = table.value.root.members if isinstance(table.value.root, Group) else ()
    optional = [c for f in fields[len(fields) - table.optional_fields :] for c in _columns(f, "")]
    holds_rules = table.value.root == RULE.root
    return (
        f'    {{"{prefix}{name}", VIG_LOAD_{structure.name.upper()}, &vig_state_{name}.table,\n'
        f"     (const vig_column[]){{{', '.join(columns)}}},\n"
        f"     {len(keys)}, {len(columns)}, vig_declare_numbers_{name}, {int(holds_rules)},"
        f" {len(optional)}}},"
    )


def _fetching(program: Program) -> Iterator[str]:
    called = program.module.functions.keys() & contracts().keys()  # the NF's own have any names
    yield "static void nf_fetch(void) {"
    for table in program.interface.tables:
        asks = f"{table.structure.c_type}_prefetch"
        if called & {asks, f"{asks}_at"}:
            yield f"  vig_{table.structure.c_type}_fetch(&vig_state_{table.name});"
    yield "}"


def definitions(program: Program, prefix: str) -> list[str]:
    """Users see `prefix` before the name of each setting, table and counter."""
    interface = program.interface
    return [
        "// Written by vigil from the NF's declarations.",
        "#include <vigil/host.h>",
        *map(_setting_definition, interface.settings),
        *map(_table_definition, interface.tables),
        *(f"vig_counter vig_counter_{name};" for name in interface.counters),
        "static const vig_setting settings[] = {",
        *(_setting_row(setting, prefix) for setting in interface.settings),
        "};",
        "static const vig_named_counter counters[] = {",
        *(f'    {{"{prefix}{name}", &vig_counter_{name}}},' for name in interface.counters),
        "    {NULL, NULL}};",
        "static const vig_loadable loadables[] = {",
        *(_loadable_row(table, prefix) for table in interface.tables if table.loaded),
        "    {NULL}};",
        "static void state_create(const uint64_t seed[2]) {",
        "  vig_number numbers[1 + VIG_MAX_TIMERS];",
        *map(_table_creation, interface.tables),
        "}",
        *(_fetching(program) if PREFETCH in interface.entry_points else ()),
    ]


def own_entries(program: Program) -> list[str]:
    """The functions of a vig_nf_info."""
    defined = program.interface.entry_points
    optional = (entry if entry in defined else "NULL" for entry in (INIT, TICK, CONTROL, PREFETCH))
    return ["state_create", *optional, "nf_fetch" if PREFETCH in defined else "NULL", "NULL"]


def nf_info(program: Program, entries: Sequence[str]) -> str:
    interface = program.interface
    needs_aes = program.calls(*USING_AES)
    fields = (
        *(c_string(program.name), "settings", len(interface.settings)),
        *("counters", len(interface.counters)),
        *("loadables", sum(table.loaded for table in interface.tables)),
        *(*entries[:4], int(needs_aes), *entries[4:]),
    )
    return f"{{{', '.join(map(str, fields))}}}"


def glue_source(program: Program, prefix: str = "") -> str:
    info = f"const vig_nf_info vig_nf = {nf_info(program, own_entries(program))};"
    return "\n".join([*definitions(program, prefix), info, ""])

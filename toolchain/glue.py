"""Writes the C that defines an NF's settings, tables and counters, and `vig_nf`."""

from vigil.toolchain.program import Program
from vigil.validator.interface import CONTROL, INIT, TICK, Setting, TableType


def c_number(value: int) -> str:
    """A C expression of type vig_number."""
    return f"(vig_number){value}u" if value >= 0 else f"-(vig_number){-value}u"


def c_string(text: str) -> str:
    data = text.encode(errors="surrogateescape")
    plain = (chr(b) if 32 <= b < 127 and chr(b) not in '"\\?' else f"\\{b:03o}" for b in data)
    return f'"{"".join(plain)}"'


def _setting_definition(setting: Setting) -> str:
    name, default = setting.name, setting.default % (1 << 8 * setting.size)
    return f'uint{8 * setting.size}_t setting_{name} __asm__("vig_setting_{name}") = {default}u;'


def _setting_row(setting: Setting) -> str:
    numbers = ", ".join(map(c_number, (setting.default, setting.least, setting.most)))
    place = f"&setting_{setting.name}, {setting.size}"
    return f'    {{{numbers}, "{setting.name}", {place}, VIG_UNIT_{setting.unit.upper()}}},'


def _table_definition(table: TableType) -> str:
    name = table.name
    return f"""\
static vig_emap_state state_of_{name};
const vig_emap vig_state_{name} = {{&state_of_{name}, {table.key.size}, {table.value.size}}};
int vig_declare_numbers_{name}(vig_number *numbers);"""


def glue_source(program: Program) -> str:
    interface = program.interface
    tables = [f"&vig_state_{t.name}, vig_declare_numbers_{t.name}" for t in interface.tables]
    counters = interface.counters
    optional = [e if e in interface.entry_points else "NULL" for e in (INIT, TICK, CONTROL)]
    lines = [
        "// Written by vigil from the NF's declarations.",
        "#include <vigil/host.h>",
        *map(_setting_definition, interface.settings),
        *map(_table_definition, interface.tables),
        *(f"vig_counter vig_counter_{name};" for name in counters),
        "static const vig_setting settings[] = {",
        *map(_setting_row, interface.settings),
        "};",
        "static const vig_named_counter counters[] = {",
        *(f'    {{"{name}", &vig_counter_{name}}},' for name in counters),
        "    {NULL, NULL}};",
        "static const struct { const vig_emap *table; int (*numbers)(vig_number *); } tables[] = {",
        *(f"    {{{row}}}," for row in tables),
        "    {NULL, NULL}};",
        _LAYOUT,
        f"const vig_nf_info vig_nf = {{{c_string(program.name)},",
        f"    settings, {len(interface.settings)}, counters, {len(counters)},",
        f"    state_size, state_create, {', '.join(optional)}}};",
    ]
    return "\n".join(lines) + "\n"


_LAYOUT = """
// Places the tables one after another. With no memory it only measures them.
static size_t lay_out(uint8_t *memory, const uint64_t seed[2]) {
  size_t size = 0;
  for (size_t at = 0; tables[at].table; at++) {
    vig_number numbers[3];
    tables[at].numbers(numbers);
    if (memory)
      vig_emap_create(tables[at].table, (uint32_t)numbers[0], memory + size, seed);
    size += (vig_emap_size(tables[at].table, (uint32_t)numbers[0]) + 63) & ~(size_t)63;
  }
  return size;
}
static size_t state_size(void) { return lay_out(NULL, NULL); }
static void state_create(void *memory, const uint64_t seed[2]) { lay_out(memory, seed); }
"""

"""Wrong C, wrong contracts and dishonest proof files, each aimed at one step of the argument."""

import shutil

import pytest
from vigil.toolchain.libproof.prove import Task, prove_task, tasks
from vigil.toolchain.paths import LIBVIG
from vigil.toolchain.supervise import with_deep_stack
from vigil.validator.errors import InputError
from vigil.validator.results import Verdict

LENGTH = "{ return vector->table.state->used; }"
GET = "  record_get_value(&vector->table, index, value);"
SET = "  record_set_value(&vector->table, index, value);"
ARRAYS, SIZE = 'ARRAYS = ("records",)', "    return state.used\n"
GHOSTS = ("vector.proof.py", ARRAYS, ARRAYS + '\nGHOSTS = ("g",)')
ADMITS = '    assert vector.admits(value), "the value must be within the bounds that NF_STATE declares"\n'  # noqa: E501
DEAD_LOOP = """static void spin(const vig_table_state *state) {
  uint32_t cells[2], *unset = cells;
  if (state->used > state->capacity)
    for (uint32_t at = 0; at < state->used; at++)
      unset[0] = at;
}
"""


def in_c(right, wrong):
    return "vector.c", right, wrong


def in_proof(right, wrong):
    return "vector.proof.py", right, wrong


def in_contract(right, wrong):
    return "vector.contract.py", right, wrong


def hook(body):
    return in_proof("def size():", f"def on_vector_length():\n    {body}\n\n\ndef size():")


# The function, a part of the reason that it is not proved, and the changes.
CASES = {
    "ghost beyond its range": (
        "vector_length",
        "a ghost takes",
        GHOSTS,
        hook("g[0] = 2**200"),
        in_proof("def invariant():", "def invariant():\n    if g[0] == 2**200:\n        return"),
        in_c(LENGTH, "{ vector->table.state->first = 1; return vector->table.state->used; }"),
    ),
    "ghost that doubles": ("vector_length", "a ghost takes", GHOSTS, hook("g[0] = 2 * g[0]")),
    "abstraction writes a ghost": (
        "vector_length",
        "only an on_",
        GHOSTS,
        in_proof(SIZE, "    g[0] += 1\n" + SIZE),
    ),
    "abstraction reads the time": (
        "vector_length",
        "now",
        in_proof(SIZE, "    return state.used + now - now\n"),
    ),
    "abstraction has a free variable": (
        "vector_length",
        "every()",
        in_proof(SIZE, "    for i in every():\n        pass\n" + SIZE),
    ),
    "proof file has state": (
        "vector_length",
        "only constants",
        in_proof(ARRAYS, ARRAYS + "\nCALLS = frame(bytes(14))"),
    ),
    "unset bytes pass for zeros": (
        "vig_list_create",
        "only numbers",
        in_c(
            "  records_allocate(",
            "  uint32_t unset[1];\n  memcpy(&table->table.state->used, unset, 4);\n"
            "  records_allocate(",
        ),
    ),
    "made-up record size": (
        "vector_get",
        "where objects lie",
        in_c(
            GET,
            "  const vig_table *t = &vector->table;\n"
            "  if ((uintptr_t)record_header(t, index) - (uintptr_t)record_header(t, 0) == 128 * index)\n"  # noqa: E501
            + GET,
        ),
    ),
    "a dead loop hides the rest of its call": (
        "vector_set",
        "cannot be stated",
        in_c("void vector_set(", DEAD_LOOP + "void vector_set("),
        in_c(SET, "  if (index == 1)\n    spin(vector->table.state);\n  else\n" + SET),
        in_proof("def size():", "def loop_spin(unset):\n    changes(unset)\n\n\ndef size():"),
    ),
    "restrict": (
        "vector_get",
        "where objects lie",
        in_c("index, void *value", "index, void *restrict value"),
    ),
    "primitive changed by a macro": (
        "vector_set",
        "is not the one of",
        in_c(
            '#include "records.h"',
            '#include <string.h>\n#define memcpy(a, b, n) memmove(a, b, (n) / 2)\n#include "records.h"',  # noqa: E501
        ),
    ),
    "allocation in a step": ("vector_set", "vig_allocate", in_c(SET, SET + "\n  vig_allocate(8);")),
    "another contract assumed": ("vector_set", "vig_random", in_c(SET, SET + "\n  vig_random();")),
    "bounds not required": (
        "vector_set",
        "as NF_STATE declares",
        in_contract(ADMITS + "    vector[index]", "    vector[index]"),
    ),
    "contract looks at a value": (
        "vector_set",
        "looks inside",
        in_contract(
            "    vector[index] = value", "    if value >= 0:\n        vector[index] = value"
        ),
    ),
    "another structure's invariant": (
        "vector_length",
        "not that of a queue",
        in_contract("vector_length(vector: Vector)", "vector_length(vector: Queue)"),
    ),
    "creator with a contract": (
        "vig_list_create",
        "cannot have a contract",
        in_contract(
            "def vector_length(",
            "def vig_list_create(v: Vector, n: uint64_t) -> None:\n    pass\n\n\ndef vector_length(",  # noqa: E501
        ),
    ),
}


def prove(folder, function, changes):
    copy = shutil.copytree(LIBVIG, folder / "libvig")
    for file, right, wrong in changes:
        text = (copy / file).read_text()
        assert text.count(right) == 1
        (copy / file).write_text(text.replace(right, wrong))
    return with_deep_stack(lambda: prove_task(Task(copy / "vector.c", function), 0)).result()


@pytest.mark.parametrize("name", CASES)
def test_it_is_not_proved(tmp_path, name):
    function, reason, *changes = CASES[name]
    try:
        outcome = prove(tmp_path, function, changes)
    except InputError as error:
        found = str(error)
    else:
        assert outcome.verdict is not Verdict.PROVED
        found = outcome.reason
    assert reason in found


@pytest.mark.parametrize("function", sorted({case[0] for case in CASES.values()}))
def test_the_right_function_is_proved(tmp_path, function):
    assert prove(tmp_path, function, [GHOSTS, hook("g[0] += 1")]).verdict is Verdict.PROVED


def test_a_contract_with_no_c_is_refused(tmp_path):
    (tmp_path / "other.contract.py").write_text("def map_full(table: Map) -> bool:\n    return 0\n")
    with pytest.raises(InputError, match="no C beside it"):
        list(tasks(tmp_path))

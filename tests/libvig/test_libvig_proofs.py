"""libVig's proof covers every function, and fails when the C, a contract or an invariant is wrong.

`make verify-libvig` runs the proof itself.
"""

import re
import shutil

import pytest
from kit import vigil
from marks import slow
from vigil.toolchain.contracts import contracts
from vigil.toolchain.libproof.command import verify_libvig
from vigil.toolchain.libproof.prove import Task, prove_task, tasks
from vigil.toolchain.paths import INCLUDE, LIBVIG
from vigil.toolchain.supervise import with_deep_stack
from vigil.validator.results import Verdict


def slowly(*case):
    return pytest.param(case, marks=slow)


# The function to prove, the file to change, the right text and the wrong one.
IN_THE_C = [
    ("vig_find", "find.c", "  size_t at = 0;", "  size_t at = length > 0;"),
    ("vig_find", "find.c", "VIG_MAX_NEEDLE, true", "VIG_MAX_NEEDLE, false"),
    ("vig_find", "find.c", "return at + size <= length", "return at + size < length"),
    ("signatures_add", "signatures.c", " && !it.first.is_absent", ""),
    slowly("signatures_add", "signatures.c", "->next = state->buckets[bucket]", "->next = 0"),
    slowly("signatures_add", "signatures.c", "length >= KEY_BYTES", "length >= KEY_BYTES - 1"),
    ("signatures_get", "signatures.c", "index + 1", "index"),
    slowly("signatures_search", "signatures.c", "KEY_BYTES <= length", "KEY_BYTES < length"),
    slowly("signatures_search", "signatures.c", " && slot < best", ""),
    slowly("signatures_search", "signatures.c", "frames, 0, best)", "frames, 0, best - 1)"),
    slowly("signatures_search", "signatures.c", "at = it->offset,", "at = 0,"),
    slowly("signatures_search", "signatures.c", "first.offset <= at", "first.offset < at"),
    slowly("signatures_search", "signatures.c", "bit < 8", "bit < 7"),
    ("map_get", "chains.h", "slot = link_of(table, slot)->next;\n  return", "slot = 0;\n  return"),
    ("map_has", "chains.h", "    slot = link_of(table, slot)->next;\n  return", "    ;\n  return"),
    ("map_put", "map.c", "used < state->capacity ?", "used + 1 < state->capacity ?"),
    ("map_erase", "chains.h", "before)->next = link_of(table, slot)->next", "before)->next = 0"),
    ("vig_map_create", "chains.h", "(table, capacity + 1 + spare)", "(table, capacity + spare)"),
    ("emap_has", "ages.h", "stamp >= table->state->cutoff", "stamp > table->state->cutoff"),
    ("emap_expire", "ages.h", "if (cutoff > table->state->cutoff)", "if (cutoff > 0)"),
    ("emap_refresh", "ages.h", "  ring_at(table, newer)->older = older;\n", ""),
    ("emap_index", "emap.c", "key) - 1;", "key);"),
    ("vig_tmap_create", "tmap.c", "capacity, RINGS - 1)", "capacity, RINGS - 2)"),
    ("vig_map_create", "chains.h", "4 * capacity - 1", "(capacity + 1) / 2"),
    ("vig_tmap_create", "tmap.c", "capacity + RINGS)", "capacity + RINGS - 1)"),
    ("vig_pool_create", "pool.c", "capacity + 1);\n}", "capacity);\n}"),
    ("vig_tmap_create", "tmap.c", "lifetimes[ring]", "lifetimes[0]"),
    ("vig_tmap_create", "tmap.c", "  age_between(table, head, head, head);\n", ""),
    ("tmap_expire", "tmap.c", "table, cutoff); }", "table, cutoff - (cutoff > 0)); }"),
    ("tmap_has", "tmap.c", "return is_alive(&table->table, ", "return ("),
    ("tmap_get", "entries.h", "if (!is_alive(table, slot))", "if (!slot)"),
    slowly("tmap_put", "tmap.c", "value, timer, deadline", "value, 0, deadline"),
    ("tmap_put", "tmap.c", "ring_head(&table->table, timer)", "0"),
    ("tmap_erase", "entries.h", "  age_leave(table, slot);\n  age_join_dead", "  age_join_dead"),
    ("tmap_full", "tmap.c", "full(&table->table, RINGS)", "full(&table->table, RINGS - 1)"),
    ("tmap_full", "ages.h", "oldest == head || ", ""),
    ("tmap_deadline", "tmap.c", "key))->stamp;", "key))->stamp - 1;"),
    ("tmap_index", "tmap.c", "key) - 1;", "key);"),
    ("tmap_at", "ages.h", "index < table->state->used", "index <= table->state->used"),
    ("pool_take", "pool.c", "*index = slot - 1", "*index = slot"),
    ("pool_release", "ages.h", "stamp = -1", "stamp = 0"),
    ("vector_append", "vector.c", "state->used++", "++state->used"),
    ("vector_first_match", "vector.c", "uint32_t index = 0;", "uint32_t index = 1;"),
    ("vector_first_match", "matching.h", "address <= prefix->last", "address < prefix->last"),
    ("vector_first_match", "matching.h", "(denies && may_have_ports)", "denies"),
    ("vector_first_match", "matching.h", "prefix->version == traffic->version && ", ""),
    (
        "vector_first_match",
        "matching.h",
        "VIG_RULE_IN : VIG_RULE_OUT",
        "VIG_RULE_OUT : VIG_RULE_IN",
    ),
    ("vector_filter", "vector.c", "machine.next < length", "machine.next <= length"),
    ("vector_filter", "vector.c", "    fuel--;", "    ;"),
    ("vector_filter", "bpf.h", "at + 4 <= pkt->len", "at + 3 <= pkt->len"),
    ("vector_filter", "bpf.h", "k >= SCRATCH_WORDS", "k > SCRATCH_WORDS"),
    ("vector_filter", "bpf.h", "if (b == 0)", "if (b == 0 && from_x)"),
    ("vector_filter", "bpf.h", "b >= 32 ? 0", "b > 32 ? 0"),
    ("vig_vector_create", "vector.c", "  table->table.state->used = capacity;\n", ""),
    ("queue_pop", "queue.c", "slot < state->capacity ?", "slot <= state->capacity ?"),
    ("shelf_put", "shelf.c", "index * VIG_MAX_FRAME;", "index * (VIG_MAX_FRAME - 1);"),
    ("vig_shelf_create", "shelf.c", "  table->table.state->used = capacity;\n", ""),
    ("queue_push", "queue.c", "frame, length);\n  return", "frame, length - 1);\n  return"),
    (
        "lpm_add",
        "lpm.c",
        "1u << spare, route);\n    return true;\n  }\n  if (!state->top",
        "1, route);\n    return true;\n  }\n  if (!state->top",
    ),
    slowly("lpm_lookup", "lpm.c", "longer(inner->route, upper->route)", "inner->route"),
    ("lpm_lookup", "lpm.c", " && hint->place == address", ""),
    ("lpm_add", "lpm.c", "state->hints_end = 0;", ""),
    ("lpm_prefetch", "hints.h", "table->state->hints_end = 0;", ""),
    ("emap_has", "guesses.h", "slot && record_has_key(table, slot, key)", "slot"),
    ("emap_stamp", "entries.h", "slot && record_has_key(", "record_has_key("),
    ("tmap_prefetch_at", "tmap.c", "index < table->table", "index <= table->table"),
    ("vig_emap_fetch", "guesses.h", "? first : second", "? first : second + 1"),
    ("record_prefetch", "records.h", "first + (size - 1)", "first + (size + 1)"),
    ("record_has_key", "records.h", "other + 8, size - 8)", "other + 8, size - 9)"),
    slowly("vig_parse", "usual.h", "(stated >= 20)", "(stated >= 16)"),
    ("vig_parse", "usual.h", "USUAL_L4 + sizeof(vig_tcp_header) &&", "USUAL_L4 &&"),
    ("maglev_build", "maglev.c", "if (!ids[next])", "if (ids[next] == 1)"),
    ("maglev_pick", "maglev.c", "used == 0)\n    return false", "used <= 1)\n    return false"),
    ("record_set_value", "records.h", "index) + table->key_size, value", "index), value"),
    ("record_header", "records.h", "value_size + 7) / 8", "value_size) / 8"),
    ("key_bucket", "records.h", "state->seed[0];", "(uintptr_t)key;"),
    ("vig_emit", "outbox.c", "frames[vig_sent.frame_count++]", "frames[++vig_sent.frame_count]"),
    ("vig_checksum", "checksum.c", "data[length - 1] * 256u", "data[length - 1]"),
    (
        "vig_checksum_update16",
        "checksum.c",
        "(MODULUS + checksum + before",
        "(0u + checksum + before",
    ),
    ("vig_packet_resize", "packet.c", " || offset % 2 != 0", ""),
    ("vig_parse", "parse.c", "length < 22 ||", "length < 21 ||"),
    ("vig_parse_ipv4_options", "parse.c", "bytes[at] == STRICT_ROUTE || ", ""),
    ("vig_now", "clock.c", "return vig_step_time;", "return vig_step_time++;"),
    ("vig_log_room", "outbox.c", "return vig_step_log_room;", "return vig_step_log_room--;"),
    ("vig_random", "random.c", "rotated(s->v2, 32)", "rotated(s->v2, 64)"),
    ("vig_count_add", "counter.c", "counter->total", "counter[1].total"),
]
IN_A_CONTRACT = [
    (
        "map_put",
        "map",
        "    return key in table\n\n\ndef map_erase",
        "    return True\n\n\ndef map_erase",
    ),
    ("map_erase", "map", '    assert key in table, "the key must be in the table"\n', ""),
    ("emap_expire", "emap", "expireOlder(cutoff)", "expireOlder(cutoff + 1)"),
    ("emap_refresh", "emap", "(table[key], now)", "(table[key], table.stamp(key))"),
    ("emap_at", "emap", "not table.has_index(index)", "index == 1 or not table.has_index(index)"),
    ("tmap_expire", "tmap", "expire(cutoff)", "expire(cutoff + 1)"),
    slowly("tmap_put", "tmap", "lifetimes[timer]", "lifetimes[timer % 3]"),
    ("tmap_deadline", "tmap", "return table.deadline(key)", "return min(table.deadline(key), now)"),
    ("pool_take", "pool", "taken < pool.capacity", "0 < taken < pool.capacity"),
    (
        "vector_get",
        "vector",
        'index < len(vector), "the index must be below the length"\n    value.write(vector[index])',
        'index < len(vector), ""\n    value.write(vector[0])',
    ),
    ("queue_peek", "queue", "tag.write(queue[0])", "tag.write(queue[len(queue) - 1])"),
    ("shelf_peek", "shelf", "tag.write(shelf[index])", "tag.write(shelf[0])"),
    ("lpm_add", "lpm", "routes.add(prefix, length, value)", "routes.add(prefix, 32, value)"),
    ("maglev_build", "maglev", "count <= ring.capacity", "count <= 256"),
    ("vig_log", "outbox", "records_logged < 16", "records_logged <= 16"),
    ("vig_checksum_update32", "checksum", "(value >> 16) + ", ""),
    ("vig_packet_resize", "packet", "start > stop", "start >= stop"),
    ("vig_parse", "parse", "ip.udp and ip.udp.enclosed", "ip.udp"),
    ("vig_parse_ipv4_options", "parse", "bool(pkt.ip) and pkt.ip.options_ok", "bool(pkt.ip)"),
]
IN_A_PROOF = [
    ("vig_pool_create", "ages", "0 <= state.cutoff <= now", "0 < state.cutoff <= now"),
    ("map_has", "chains", "return born[slot] if slot else 0", "return 0"),
    (
        "map_has",
        "chains",
        "    if has_record(key):\n        assert slot and",
        "    if slot:\n        assert slot and",
    ),
    ("emap_has", "entries", "assert not has_record(key),", "assert not state.used,"),
    ("tmap_erase", "tmap", "newer if older else 0", "newer"),
    ("tmap_full", "tmap", "timer_of(i) < ring)", "timer_of(i) <= ring)"),
    ("vector_first_match", "vector", "i >= index or", "i > index or"),
    ("lpm_add", "lpm", "    changes(level)\n", ""),
    (
        "lemmas",
        "map",
        "def slot_of(key):\n    return where[key]",
        "def slot_of(key):\n    return 1",
    ),
]


def prove_changed(folder, function, file, right, wrong, stem=None):
    copy = shutil.copytree(LIBVIG, folder / "libvig")
    text = (copy / file).read_text()
    assert text.count(right) == 1
    (copy / file).write_text(text.replace(right, wrong))
    own = [t for t in tasks(LIBVIG) if t.function == function] or [Task(copy / file, function)]
    task = next(t for t in own if len(own) == 1 or t.file.stem == stem)
    return with_deep_stack(lambda: prove_task(Task(copy / task.file.name, function), 0)).result()


def named(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case[0])


def test_every_public_function_has_a_proof():
    headers = "\n".join(path.read_text() for path in INCLUDE.rglob("*.h"))
    declared = set(re.findall(r"^(?!static|typedef|extern)\w+ \*?(\w+)\([^{;]*\);", headers, re.M))
    declared |= {
        f"vig_{kind}_create" for kind in re.findall(r"^VIG_DEFINE_KIND\((\w+)", headers, re.M)
    }
    of_others = {"nf_process", "nf_init", "nf_tick", "nf_control", "nf_prefetch", "vig_allocate"}
    declared -= of_others
    proved = {task.function for task in tasks(LIBVIG) if task.file.suffix == ".c"} - {"lemmas"}
    assert declared == proved
    assert contracts().keys() <= proved


def test_nothing_more_in_gmacs_file_is_assumed(tmp_path, capsys):
    """They count as no proof, and anything more in their file fails the run."""
    copy = tmp_path / "libvig"
    copy.mkdir()
    for file in (
        LIBVIG / "aes.h",
        *LIBVIG.glob("ghash*"),
        *LIBVIG.glob("gmac*"),
        *LIBVIG.glob("clock.*"),
    ):
        shutil.copy(file, copy)
    with (copy / "gmac.c").open("a") as c, (copy / "gmac.contract.py").open("a") as contract:
        c.write("void vig_bare(void) {}\nvoid vig_extra(void) {}\n")
        contract.write("def vig_extra() -> None:\n    pass\n")
    assumed = ["vig_gmac_check", "vig_gmac_sign"]
    assert verify_libvig(copy, ["clock", *assumed], 0) is Verdict.PROVED
    report = capsys.readouterr().out
    assert re.findall(r"(\w+) +assumed \(gmac\): tested, not proved", report) == assumed
    assert re.search(r"1 of 1 proofs in \d+ s; 2 assumed, and not proved", report)
    assert verify_libvig(copy, assumed, 0) is Verdict.UNDECIDED
    for name in ("vig_bare", "vig_extra"):
        assert verify_libvig(copy, ["clock", name], 0) is Verdict.UNDECIDED


def test_a_function_with_no_contract_is_not_proved(tmp_path):
    extra = "void vig_extra(void) {}\nvoid vig_count_add("
    outcome = prove_changed(tmp_path, "vig_extra", "counter.c", "void vig_count_add(", extra)
    assert (outcome.verdict, outcome.reason) == (Verdict.UNDECIDED, "it has no contract")
    assert outcome.task in tasks(tmp_path / "libvig")


@pytest.mark.parametrize(
    "case",
    [
        (
            "pool_release",
            "pool.contract.py",
            "    del pool[index]",
            "    assert not pool\n    del pool[index]",
        ),
        ("vig_log", "outbox.contract.py", "1 <= length <= 9216", "9216 < length < 9216"),
    ],
)
def test_a_precondition_that_cannot_be_met_is_not_proved(tmp_path, case):
    assert prove_changed(tmp_path, *case).verdict is Verdict.VACUOUS


@named(IN_THE_C)
def test_a_bug_in_the_c_is_refuted(tmp_path, case):
    assert prove_changed(tmp_path, *case).verdict is Verdict.REFUTED


def test_a_bug_that_no_small_table_shows_is_undecided(tmp_path):
    wraps_at_the_greatest = "4 * capacity - 1", "4 * capacity + 1"
    outcome = prove_changed(tmp_path, "vig_map_create", "chains.h", *wraps_at_the_greatest)
    assert outcome.verdict is Verdict.UNDECIDED
    assert "there are enough buckets" in str(outcome)


@named(IN_A_CONTRACT)
def test_a_bug_in_a_contract_is_refuted(tmp_path, case):
    function, stem, right, wrong = case
    outcome = prove_changed(tmp_path, function, f"{stem}.contract.py", right, wrong)
    assert outcome.verdict is Verdict.REFUTED


@named(IN_A_PROOF)
def test_a_proof_file_is_not_trusted(tmp_path, case):
    function, stem, right, wrong = case
    outcome = prove_changed(tmp_path, function, f"{stem}.proof.py", right, wrong, stem)
    assert outcome.verdict in (Verdict.REFUTED, Verdict.UNDECIDED)


def test_the_command_takes_names_and_a_seed():
    run = vigil("verify-libvig", "counter", "map_has", "--seed", "7")
    assert run.returncode == 0
    assert "2 of 2 proofs" in run.stdout
    assert vigil("verify-libvig", "no_such").returncode == 2

"""Logs lose nothing that was acknowledged, and each kind of tampering is found and placed."""

import hashlib
import hmac
import itertools
import os
import resource
import shutil
import signal
import struct
import tracemalloc
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from marks import no_fsync
from vigil.control import logs as logs_module
from vigil.control.log_check import Check, verify
from vigil.control.logs import DiskFullError, Entry, Logs, Retention
from vigil.validator.errors import InputError

HEADER, SEALED = 114, 106  # bytes: a segment's header, and one of `entry`'s
POLICY = ["chain.json"]
SMALL = Retention(size=8 * (HEADER + 4 * SEALED))  # four entries to a segment, and eight segments
TINY = Retention(size=8 * (HEADER + SEALED) + 8)  # two entries to a segment, and five segments
pytestmark = no_fsync


def entry(number, boot=b"boot"):
    return Entry(boot, number, number % 2, 1000 + number, b"secret%04d" % number)


def write(state, numbers, retention=SMALL, close=True, nodes="ab"):
    """Without `close`, it leaves what a controller does that is killed between two syncs."""
    with Logs(state, nodes, retention, POLICY) as logs:
        for number, node in itertools.product(numbers, nodes):
            logs.append(node, entry(number))
        logs.sync()
        still_open = (state / "checkpoints").read_bytes()
    if not close:
        (state / "checkpoints").write_bytes(still_open)
    return state


def files(state, node="a"):
    return sorted((state / "logs" / node).iterdir())


def stored(state, node="a"):
    check = Check(state)
    found = [its for name, _, its in check.entries() if name == node]
    assert check.findings == []
    return found


def findings(state, kept=None):
    return [(f.node, f.kind, f.entry) for f in verify(state, kept).findings]


def edit(path, change):
    path.write_bytes(change(path.read_bytes()))


def reorder(path, order):
    data = path.read_bytes()
    parts = [data[HEADER + SEALED * at :][:SEALED] for at in order]
    path.write_bytes(data[:HEADER] + b"".join(parts))


def swap(one, other):
    first, second = one.read_bytes(), other.read_bytes()
    one.write_bytes(second)
    other.write_bytes(first)


@pytest.fixture
def state(tmp_path):
    return write(tmp_path / "state", range(12))


def test_entries_come_back_and_are_private(state):
    assert stored(state) == stored(state, "b") == [entry(number) for number in range(12)]
    assert [path.stat().st_size for path in files(state)] == [HEADER + 4 * SEALED] * 3
    for path in [state, *state.rglob("*")]:
        assert path.stat().st_mode & 0o077 == 0
        assert path.is_dir() or b"secret" not in path.read_bytes()


def test_only_what_is_synced_is_acknowledged_and_what_is_resent_is_dropped(state):
    with Logs(state, ["a"], SMALL) as logs:
        assert [logs.append("a", entry(n)) for n in (10, 11, 12, 12)] == [False, False, True, False]
        assert logs.position("a") == (b"boot", 12)
        logs.sync()
        assert logs.position("a") == (b"boot", 13)
        assert logs.append("a", entry(0, b"next"))
    assert stored(state) == [*map(entry, range(13)), entry(0, b"next")]
    assert len(stored(state, "b")) == 12


def test_each_write_is_flushed_before_the_checkpoint_that_covers_it(tmp_path, monkeypatch):
    with Logs(tmp_path, ["a"]) as logs:
        flushed = []
        monkeypatch.setattr(os, "fsync", lambda fd: flushed.append(Path(f"/dev/fd/{fd}").resolve()))
        logs.append("a", entry(0))
        logs.sync()
        assert flushed[:2] == [*files(tmp_path), tmp_path / "logs/a"]
        assert flushed[2].name.startswith(".checkpoints") and flushed[3:] == [tmp_path]


def test_there_is_one_writer(state):
    with Logs(state, ["a"]), pytest.raises(InputError, match="another process"):
        Logs(state, ["a"])


@pytest.mark.parametrize("names", [["controller"], ["../a"], [""], ["a", "a"]])
def test_a_name_must_suit_a_folder(tmp_path, names):
    with pytest.raises(InputError, match="cannot be the name"):
        Logs(tmp_path, names)


@pytest.mark.parametrize("close", [True, False])
def test_a_change_anywhere_or_a_cut_anywhere_is_found(tmp_path, close):
    (path,) = files(write(tmp_path, range(2), close=close, nodes="a"))
    good = path.read_bytes()
    for at in range(close, len(good), 3):
        index = max(at - HEADER, 0) // SEALED
        path.write_bytes(good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :])
        assert findings(tmp_path)[0] == ("a", "edit", index)
        path.write_bytes(good[:at])
        assert findings(tmp_path) == [("a", "cut" if at >= HEADER else "edit", index)]


@pytest.mark.parametrize(
    ("harm", "expected"),
    [
        (lambda s: reorder(files(s)[1], [0, 2, 3]), [("a", "gap", 5)]),
        (lambda s: reorder(files(s)[1], [0, 2, 1, 3]), [("a", "gap", 5), ("a", "gap", 7)]),
        (lambda s: reorder(files(s)[1], [0, 1, 1, 2, 3]), [("a", "gap", 6)]),
        (lambda s: reorder(files(s)[1], [0, 1, 2]), [("a", "gap", 7)]),
        (lambda s: reorder(files(s)[2], [0, 1]), [("a", "cut", 10)]),
        (lambda s: files(s)[0].unlink(), [("a", "gap", 0)]),
        (lambda s: files(s)[1].unlink(), [("a", "gap", 4)]),
        (lambda s: files(s)[2].unlink(), [("a", "cut", 8)]),
        (lambda s: swap(*files(s)[:2]), [("a", "edit", 0), ("a", "edit", 4)]),
        (lambda s: swap(files(s)[1], files(s, "b")[1]), [("a", "edit", 4), ("b", "edit", 4)]),
        (
            lambda s: shutil.copy(files(write(s / "other", range(12)))[1], s / "logs/a"),
            [("a", "edit", 4)],
        ),
        (lambda s: edit(files(s)[0], lambda data: data + b"x"), [("a", "added", 4)]),
        (lambda s: edit(files(s)[2], lambda data: data + b"x"), [("a", "added", 12)]),
        (lambda s: (s / f"logs/a/{12:016}.log").touch(), [("a", "added", 12)]),
        (lambda s: (s / f"logs/a/{5:016}.log").touch(), [("a", "added", 8)]),
        (lambda s: shutil.copytree(s / "logs/a", s / "logs/c"), [(None, "added", None)]),
        (lambda s: shutil.rmtree(s / "logs/b"), [("b", "missing", None)]),
        (lambda s: shutil.rmtree(s / "logs"), [("a", "missing", None), ("b", "missing", None)]),
        (lambda s: (s / "checkpoints").unlink(), [(None, "checkpoints", None)]),
        (lambda s: (s / "checkpoints").write_text(""), [(None, "checkpoints", None)]),
        (
            lambda s: edit(s / "checkpoints", lambda d: d.replace(b":12,", b":8,")),
            [(None, "checkpoints", None)],
        ),
        (
            lambda s: shutil.copy(write(s / "other", range(12)) / "checkpoints", s),
            [(None, "checkpoints", None)],
        ),
        (lambda s: (s / "chain.json").write_text("{}"), [(None, "policy", None)]),
    ],
)
def test_tampering_is_reported_by_node_and_place(state, harm, expected):
    harm(state)
    assert findings(state) == expected


def test_entries_around_an_edit_are_still_read_but_not_as_sound(state):
    edit(files(state)[1], lambda data: data[: HEADER + 80] + bytes(8) + data[HEADER + 88 :])
    check = Check(state)
    assert [i for node, i, _ in check.entries() if node == "a"] == [0, 1, 2, 3, *range(5, 12)]
    assert (check.sound("a"), check.sound("b")) == (False, True)
    assert [(f.file, f.offset) for f in check.findings] == [(f"logs/a/{4:016}.log", HEADER)]


@pytest.mark.parametrize(("late", "text"), [(entry(15), "12 to 14"), (entry(1, b"2"), "record 0")])
def test_a_jump_in_record_numbers_is_a_gap(state, late, text):
    with Logs(state, ["a"], SMALL) as logs:
        logs.append("a", late)
    (finding,) = verify(state).findings
    assert (finding.kind, finding.entry) == ("gap", 12) and text in finding.text


def test_a_rollback_shows_only_against_a_kept_copy(tmp_path):
    state = write(tmp_path / "state", range(5))
    old = shutil.copytree(state, tmp_path / "old")
    kept = write(state, range(5, 7)) / "checkpoints"
    assert findings(state, old / "checkpoints") == findings(old) == []
    assert findings(old, kept) == [("a", "cut", None), ("b", "cut", None)]
    write(old, range(5, 8))  # the same entries, under other nonces
    assert findings(old, kept) == [("a", "edit", 7), ("b", "edit", 7)]
    nonces = [files(copy)[1].read_bytes()[HEADER + SEALED + 44 :][:12] for copy in (state, old)]
    assert nonces[0] != nonces[1]
    spliced = files(state)[1].read_bytes()[: HEADER + 2 * SEALED]
    edit(files(old)[1], lambda data: spliced + data[len(spliced) :])
    assert findings(old) == [("a", "edit", 6)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_kept_copy_may_have_been_through_an_editor(state, tmp_path, encoding):
    text = (state / "checkpoints").read_text().replace("\n", " \r\n\r\n")
    (kept := tmp_path / "kept").write_bytes(text.encode(encoding))
    check = verify(state, kept)
    assert check.findings == [] and check.kept == check.checkpoints


@pytest.mark.parametrize(
    "harm",
    [
        lambda s: reorder(files(s)[2], [0, 1]),
        lambda s: files(s)[2].unlink(),
        lambda s: edit(files(s)[2], lambda data: data + b"x"),
        lambda s: (s / "checkpoints").unlink(),
        lambda s: (s / "checkpoints").write_text("forged"),
    ],
)
def test_a_writer_does_not_cover_up_tampering(state, harm):
    harm(state)
    before = verify(state).findings
    with pytest.raises(InputError):
        Logs(state, ["a", "b"], SMALL)
    assert verify(state).findings == before != []


def test_a_writer_can_refuse_an_edited_policy(state):
    Logs(state, ["a"], SMALL, POLICY, unchanged=True).close()
    (state / "chain.json").write_text("{}")
    with pytest.raises(InputError, match="json was changed"):
        Logs(state, ["a"], Retention(size=1), POLICY, unchanged=True)
    assert findings(state) == [(None, "policy", None)] and len(files(state)) == 3


def test_a_writer_goes_on_in_a_new_segment_if_its_own_is_removed(tmp_path):
    with Logs(tmp_path, ["a"]) as logs:
        logs.append("a", entry(0))
        logs.sync()
        files(tmp_path)[0].unlink()
        logs.append("a", entry(1))
    check = Check(tmp_path)
    assert [its for _, _, its in check.entries()] == [entry(1)]
    assert [(f.kind, f.entry) for f in check.findings] == [("gap", 0)]


@pytest.mark.parametrize("tail", [b"\0\0", bytes(300), b"\0\0\0\x60" + b"x" * 70])
def test_a_torn_tail_is_no_tampering_and_goes_on_resuming(tmp_path, tail):
    edit(files(write(tmp_path, range(2), close=False))[0], lambda data: data + tail)
    assert "unfinished write" in verify(tmp_path).logs["a"].notes[0]
    assert len(stored(tmp_path)) == 2
    assert stored(write(tmp_path, range(3))) == [*map(entry, range(3))]
    assert verify(tmp_path).logs["a"].notes == []


def _write_until_killed(state, calls, acknowledged):
    """Dies by SIGKILL at the given call, of those that order what is on the disk."""

    def dying(function):
        def call(*args, **options):
            if next(count) == calls:
                os.kill(os.getpid(), signal.SIGKILL)
            return function(*args, **options)

        return call

    count = itertools.count()
    for name in ("fsync", "replace", "unlink", "link"):
        setattr(os, name, dying(getattr(os, name)))
    with Logs(state, ["a"], TINY) as logs:
        for numbers in (range(1), range(1, 3), range(3, 11)):
            for number in numbers:
                logs.append("a", entry(number))
            logs.sync()
            os.write(acknowledged, bytes([logs.position("a")[1]]))


def test_kill_at_any_step_loses_nothing_that_was_acknowledged(tmp_path):
    seen = set()
    for calls in itertools.count():
        state, (reading, writing) = tmp_path / str(calls), os.pipe()
        if not (child := os.fork()):
            try:
                _write_until_killed(state, calls, writing)
                os._exit(0)
            finally:
                os._exit(1)
        os.close(writing)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        acknowledged = max(os.read(reading, 9), default=0)
        os.close(reading)
        if code == 0:
            break
        assert code == -signal.SIGKILL
        seen.add(acknowledged)
        if (state / "checkpoints").exists():
            assert max((its.number + 1 for its in stored(state)), default=0) >= acknowledged
        write(state, range(acknowledged, 12), TINY, nodes="a")
        assert stored(state) == [*map(entry, range(2, 12))]
        assert len(files(state)) == 5
    assert seen == {0, 1, 3, 11}


@pytest.mark.parametrize("room", [0, 50, HEADER + SEALED + 30, HEADER + 2 * SEALED + 5])
@pytest.mark.parametrize("before", [0, 1])
def test_a_full_disk_loses_nothing_and_writing_resumes(tmp_path, room, before):
    """The kernel cuts a write short at `room`. The largest lets all but the checkpoints through."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with Logs(write(tmp_path, range(before)), ["a"], SMALL) as logs:
        for number in range(before, 2):
            logs.append("a", entry(number))
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            for _ in range(2):
                with pytest.raises(DiskFullError, match="cannot write the logs"):
                    logs.sync()
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert logs.position("a") == ((b"boot", 1) if before else None)
        assert len(stored(tmp_path)) >= before
        logs.sync()
        assert logs.position("a") == (b"boot", 2)
    assert stored(tmp_path) == [entry(0), entry(1)]


def test_retention_by_size_is_accepted_but_no_other_removal(state, tmp_path):
    kept = shutil.copy(state / "checkpoints", tmp_path / "kept")
    assert stored(write(state, range(12, 100))) == [*map(entry, range(68, 100))]
    assert sum(path.stat().st_size for path in files(state)) <= SMALL.size
    check = verify(state, kept)
    assert check.findings == [] and "retention has removed all" in check.logs["a"].notes[0]
    files(state)[0].unlink()
    assert findings(state) == [("a", "gap", 68)]


def test_retention_by_age_empties_an_idle_log_which_then_goes_on(tmp_path, monkeypatch):
    now = 0
    monkeypatch.setattr(logs_module, "time_ns", lambda: now)
    with Logs(tmp_path, ["a"], Retention(age=80)) as logs:
        for now in range(0, 200, 20):
            logs.append("a", entry(now // 20))
            logs.sync()
        assert stored(tmp_path) == [*map(entry, range(5, 10))] and logs.oldest() == 100
        now = 261
        logs.sync()
        assert stored(tmp_path) == files(tmp_path) == [] and logs.oldest() is None
    assert stored(write(tmp_path, range(11))) == [entry(10)]


@pytest.mark.parametrize("more", [1, 9, 30, 100])
def test_a_check_is_not_misled_by_a_writer_that_starts_and_retires_meanwhile(state, more):
    early, midway = Check(state), Check(state)
    entries = midway.entries()
    next(entries)
    write(state, range(12, 12 + more))
    for _ in itertools.chain(entries, early.entries()):
        pass
    assert early.findings == midway.findings == []


def test_a_check_holds_little_of_a_large_log(tmp_path):
    with Logs(tmp_path, ["a"]) as logs:
        for number in range(1000):
            logs.append("a", Entry(b"boot", number, 0, 0, bytes(9000)))
    tracemalloc.start()
    try:
        assert verify(tmp_path).logs["a"].entries == 1000
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


def test_another_version_is_refused(state):
    edit(files(state)[0], lambda data: data[:9] + b"\2" + data[10:])
    assert "has version 2, and this Vigil reads 1" in verify(state).findings[0].text
    edit(state / "checkpoints", lambda data: data.replace(b"checkpoints 1", b"checkpoints 2"))
    for use in (verify, lambda state: Logs(state, ["a"])):
        with pytest.raises(InputError, match="has version 2, and this Vigil reads 1"):
            use(state)


def test_the_files_are_as_the_docs_say(state):
    def key(name):
        return bytes.fromhex((state / "keys" / name).read_text().split()[-1])

    data, secret, block = files(state)[0].read_bytes(), b"", b""
    assert data[:18] == b"VIGILLOG\0\1" + bytes(8) and data[34:98] == b"a" + bytes(63)
    extracted = hmac.digest(bytes(32), key("log-a.key"), "sha256")
    for count in b"\1\2":
        secret += (block := hmac.digest(extracted, block + data[:98] + bytes([count]), "sha256"))
    assert data[98:HEADER] == secret[32:48]
    first, second = data[HEADER:][:SEALED], data[HEADER + SEALED :][:SEALED]
    assert second[:44] == struct.pack(">IQ", SEALED - 56, 1) + hashlib.sha256(first).digest()
    plain = AESGCM(secret[:32]).decrypt(second[44:56], second[56:], second[:56])
    assert plain == struct.pack(">QHBqB", 1, 1, 1, 1001, 4) + b"bootsecret0001"
    text, mac = (state / "checkpoints").read_bytes().removeprefix(b"# ").strip().rsplit(b"\n", 1)
    assert hmac.digest(key("checkpoints.key"), text, "sha256").hex() == mac.decode()

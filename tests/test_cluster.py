"""`vigil verify --scheduler`, with a scheduler and two workers on the loopback."""

import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial

import pytest
from kit import ROOT, VIGIL, counterexample, verify, write_nf
from leftovers import children_of
from nf_kit import wait_until
from vigil.toolchain import cluster
from vigil.toolchain.cluster import Cluster
from vigil.validator.errors import InputError, UndecidedError

LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


@pytest.fixture
def dask(tmp_path):
    """The scheduler's address, and the workers."""
    with ExitStack() as running:

        def start(role, *options):
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK, *options]
            with (log := tmp_path / f"{role} {time.monotonic()}.log").open("w") as file:
                process = subprocess.Popen(command, cwd=tmp_path, stderr=file)
            running.enter_context(process)
            running.callback(process.kill)
            return process, log

        file = tmp_path / "scheduler.json"
        start("scheduler", "--port=0", "--idle-timeout=300", f"--scheduler-file={file}")
        options = "--no-nanny", "--nthreads=1", "--death-timeout=200", f"--scheduler-file={file}"
        workers = dict(start("worker", *options, "--local-directory=.") for _ in range(2))
        wait_until(lambda: all("Registered to" in log.read_text() for log in workers.values()))
        yield json.loads(file.read_text())["address"], list(workers)


def test_a_cluster_gives_the_local_verdicts_until_it_has_no_worker(dask, tmp_path, monkeypatch):
    """One test, since a cluster is slow to start."""
    address, workers = dask
    (wrong := tmp_path / "wrong.py").write_text("assert len(out.ports) == 0 or pkt.len > 60\n")
    given = "bridge", ROOT / "spec/bridge/spec.py", ROOT / "spec/bridge/floods_groups.py", wrong
    command = [VIGIL, "verify", "--json", "--no-cache", *given, "--scheduler", address]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        wait_until(lambda: all(children_of(it.pid) for it in workers) or run.poll() is not None)
        assert run.poll() is None
        workers[0].kill()
        there = json.loads(run.communicate()[0])
    here = verify("--no-cache", *given)
    assert [f["verdict"] for f in there["findings"]] == [*["proved"] * 4, "refuted"]
    assert there["findings"][:-1] == here["findings"][:-1]
    assert list(there["assumptions"]) == [*here["assumptions"], "cluster"]
    assert counterexample(there)["lines"]  # the solver may pick another frame, by another path
    for part in ("message", "where", "confirmed"):
        assert counterexample(there)[part] == counterexample(here)[part]

    def answers(*tasks, seconds=120):
        return dict(Cluster.at(address, seconds).answers(tasks, 1))

    with monkeypatch.context() as patch:
        patch.setattr(cluster, "prover", lambda: b"another version")
        with pytest.raises(InputError, match=r"worker tcp://127.0.0.1:\d+ has another version"):
            answers(partial((ran := tmp_path / "ran").touch))
        assert not ran.exists()
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        answers(int, partial(divmod, 1, 0))
    with pytest.raises(UndecidedError, match="lost a task"):
        answers(int, sys.exit)
    workers[1].kill()
    with pytest.raises(UndecidedError, match="no answer in the time limit of 1 s"):
        answers(int, seconds=1)


def test_a_scheduler_that_is_not_there_is_bad_input(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        data = verify(write_nf(tmp_path), "--scheduler", address)
    assert data["exit_code"] == 2
    assert data["error"]["message"] == f"cannot reach a scheduler at {address}: no answer"


@pytest.mark.parametrize("address", ["", "nonsense://127.0.0.1:1", "tcp://127.0.0.1:port"])
def test_so_is_a_bad_address(address):
    with pytest.raises(InputError, match="scheduler"):
        Cluster.at(address, 1)


def test_so_is_a_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match="needs Dask") as caught:
        Cluster.at("tcp://127.0.0.1:1", 1)
    assert "[cluster]" in caught.value.remedy

"""Times the move of half of a firewall's flows between two processes, under traffic."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.dataplane import CheckFailed, Spread, output_of
from bench.flows import Traffic
from bench.prover import VIGIL

FLOWS, _MOVES, _RATES = 10_000, 10, (10_000, 50_000)


def _command(state: Path, *words: str) -> str:
    return output_of([VIGIL, "sblocks", *words, "--state", state], f"`vigil sblocks {words[0]}`")


def _row(state: Path, name: str, rate: int) -> list[str]:
    reports, seconds = [], []
    with closing(Traffic(name, FLOWS, rate)) as traffic:
        traffic.send_round()
        traffic.collect()
        with traffic.flowing():
            for turn in range(_MOVES):
                started, target = time.monotonic(), str(2 - turn % 2)
                reports.append(json.loads(_command(state, "move", "8-f", "--to", target, "--json")))
                seconds.append(time.monotonic() - started)
        if traffic.collect() or traffic.disordered():
            raise CheckFailed("a frame was lost or reordered while flows were moved")
    times = [it["duration"] / 1e6 for it in reports]
    held = Spread.of([it["held"] for it in reports]).median
    figures = Spread.of(times).text(1), f"{max(times):.1f}", f"{held:.0f}"
    moved = f"{reports[0]['flow_entries']:,} of {FLOWS:,}"
    return [moved, f"{rate:,}", *figures, f"{Spread.of(seconds).median:.1f}"]


def rows() -> Iterator[list[str]]:
    """It needs root."""
    name = f"bench{os.getpid()}"
    for rate in _RATES:
        with TemporaryDirectory() as folder:
            state = Path(folder, "state")
            _command(state, "create", "firewall", "--unproved", "--max-instances=2", "--name", name)
            try:
                yield _row(state, name, rate)
            finally:
                _command(state, "destroy", "--force")

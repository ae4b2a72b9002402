"""Runs one case of the data plane, and reduces its samples to figures."""

import json
import math
import os
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

NFS = ("nat", "firewall", "bridge", "lb", "policer", "router")
SIZES = (65_536, 1_048_576)
CASES = ("steady", "churn", "expiry")
SIDES = ("ours", "baseline")
Turn = tuple[float, ...]  # each side's nanoseconds a packet


class CheckFailed(Exception):
    """A side did not do its job, so there are no figures."""


def output_of(words: Sequence[str | Path], subject: object) -> str:
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode != 0:
        why = done.stderr.strip().removeprefix("error: ") or f"its status was {done.returncode}"
        raise CheckFailed(f"{subject}: {why}")
    return done.stdout


@dataclass(frozen=True)
class Case:
    nf: str
    size: int
    kind: str

    @property
    def exists(self) -> bool:
        return self.nf in NFS and (self.nf != "router" or self.kind == "steady")

    def __str__(self) -> str:
        return f"{self.nf}, {self.size:,} entries, {self.kind}"


@dataclass(frozen=True)
class Spread:
    low: float
    median: float
    high: float

    @staticmethod
    def of(samples: Sequence[float]) -> "Spread":
        """The quartiles."""
        return Spread(*(percentile(samples, share) for share in (0.25, 0.5, 0.75)))

    def text(self, digits: int) -> str:
        return f"{self.median:.{digits}f} ({self.low:.{digits}f}-{self.high:.{digits}f})"


@dataclass(frozen=True)
class Rates:
    case: Case
    nanoseconds: dict[str, Spread]  # for a packet, by side
    ratio: Spread | None  # of our rate to the baseline's, in neighbouring slices
    occupancy: dict[str, float]
    slices: int


@dataclass(frozen=True)
class Tail:
    """Nanoseconds for a burst. But for `raw`, each burst counts as its median over the episodes."""

    median: float
    rare: float  # the 99.99th percentile
    longest: float
    raw: float  # that percentile of all the samples, with the machine's interruptions


@dataclass(frozen=True)
class Tails:
    case: Case
    sides: dict[str, Tail]


def percentile(samples: Sequence[float], share: float) -> float:
    return sorted(samples)[math.ceil(share * len(samples)) - 1]


def tail_of(episodes: Sequence[Sequence[float]]) -> Tail:
    typical = [statistics.median(times) for times in zip(*episodes, strict=True)]
    raw = percentile([time for episode in episodes for time in episode], 0.9999)
    return Tail(percentile(typical, 0.5), percentile(typical, 0.9999), max(typical), raw)


def uninterrupted(turns: Iterable[Turn]) -> list[Turn]:
    """A side's time is 0 if it was interrupted."""
    if not (whole := [turn for turn in turns if all(turn)]):
        raise CheckFailed("the machine is too busy: every stretch was interrupted")
    return whole


def rates_of(case: Case, slices: dict[str, list[float]], occupancy: dict[str, float]) -> Rates:
    turns = uninterrupted(zip(*slices.values(), strict=True))
    times = {side: Spread.of([turn[at] for turn in turns]) for at, side in enumerate(slices)}
    ratio = Spread.of([theirs / ours for ours, theirs in turns]) if len(slices) == 2 else None
    return Rates(case, times, ratio, occupancy, len(turns))


@contextmanager
def one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def command(
    program: Path, case: Case, seconds: float, side: str | None, settings: Sequence[str] = ()
) -> list[str]:
    return [str(program), str(case.size), case.kind, str(seconds), side or "both", *settings]


def _samples(case: Case, words: Sequence[str]) -> dict[str, dict[str, list[Any]]]:
    """By what they are of, and then by side."""
    samples: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for line in map(json.loads, output_of(words, case).splitlines()):
        side = line.pop("side")
        for kind, value in line.items():
            samples[kind][side].append(value)
    return samples


def measure_rates(case: Case, words: Sequence[str]) -> Rates:
    samples = _samples(case, words)
    occupancy = {side: share for side, [share] in samples["occupancy"].items()}
    return rates_of(case, samples["slice"], occupancy)


def measure_tails(case: Case, words: Sequence[str]) -> Tails:
    episodes = _samples(case, words)["bursts"]
    return Tails(case, {side: tail_of(times) for side, times in episodes.items()})

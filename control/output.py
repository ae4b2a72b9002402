"""What controllers' commands print. A user's text stays text."""

import json
from collections.abc import Iterable, Iterator, Mapping

from rich.console import Console
from vigil.toolchain.report_rows import print_rows


def say(lines: Iterable[str]) -> None:
    print_rows(Console(), ((line,) for line in lines))


def warn(lines: Iterable[str]) -> None:
    print_rows(Console(stderr=True), ((("warning: ", "bold yellow"), line) for line in lines))


def show(data: object, lines: Iterable[str], as_json: bool) -> None:
    if as_json:
        print(json.dumps(data, indent=2))
    else:
        say(lines)


def replay_counts(skipped: int, counters: Mapping[str, Mapping[str, int]]) -> Iterator[str]:
    """The frames that a replay left out, and what each program counted itself."""
    if skipped:
        yield f"skipped, cut by the snap length or of an impossible size: {skipped}"
    for name, found in counters.items():
        own = {k.removeprefix("counter "): n for k, n in found.items() if "counter " in k and n}
        if own:
            counts = (f"{label.removeprefix('outer.')} {count}" for label, count in own.items())
            yield f"{name} counted: {', '.join(counts)}"

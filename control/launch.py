"""A built program with its settings and tables, ready to run, and what is proved of it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from vigil.control.steps import Steps


def table_of(rows: Iterable[str]) -> bytes:
    return "".join(f"{row}\n" for row in rows).encode()


@dataclass(frozen=True)
class Launch:
    """All of a command but how the program is connected."""

    program: Path
    settings: dict[str, str]
    tables: dict[str, bytes]
    entry_points: tuple[str, ...] = ()  # of a wrapped NF or a switch

    def arguments(self, folder: Path) -> list[str]:
        """Writes its tables into a folder of its own."""
        folder.mkdir(mode=0o700, exist_ok=True)
        words = [w for name, value in self.settings.items() for w in ("--set", f"{name}={value}")]
        for name, rows in self.tables.items():
            (folder / name).write_bytes(rows)
            words += "--table", f"{name}={folder.absolute() / name}"
        return words

    @contextmanager
    def running(self, start: int = 0) -> Iterator[Steps]:
        """As a coprocess, whose nf_init runs at that time."""
        with (
            TemporaryDirectory() as tables,
            Steps(self.program, self.arguments(Path(tables)), start) as program,
        ):
            yield program


@dataclass(frozen=True)
class Proof:
    """What was known of one program when it last started."""

    nf: str
    proved: bool
    digest: str = ""  # SHA-256 of its bitcode
    specs: tuple[str, ...] = ()  # with none, only its safety is proved


def not_proved(proofs: Iterable[Proof]) -> list[str]:
    return [proof.nf for proof in proofs if not proof.proved]

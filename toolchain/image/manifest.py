"""What an image is made from, and what is proved of it, as JSON. It holds no time and no secret."""

import hashlib
import json
import os
import subprocess
from collections.abc import Iterable
from dataclasses import asdict
from importlib.metadata import version
from io import BufferedIOBase
from itertools import zip_longest
from pathlib import Path
from typing import BinaryIO, cast

from vigil.toolchain import proofs
from vigil.toolchain.clang import find_clang
from vigil.toolchain.image import dpdk, tools
from vigil.toolchain.image.kernel import command_line, trusted_sources
from vigil.toolchain.image.recipe import Recipe
from vigil.toolchain.image.stack import Stack, box_sources
from vigil.toolchain.image.units import sha256
from vigil.toolchain.includes import with_headers
from vigil.toolchain.native_tools import native_requirements
from vigil.toolchain.paths import LIBVIG, ROOT, SHIPPED_NFS, SHIPPED_SPECS
from vigil.toolchain.program import Program
from vigil.toolchain.report_data import Data
from vigil.validator import solver
from vigil.validator.errors import InputError

FORMAT = 1
PROVED, UNPROVED = "proved", "unproved"
_MOST_BYTES = 16 << 20


def path_for(image: Path) -> Path:
    stem = image.stem if image.suffix.lower() == ".iso" else image.name
    return image.with_name(f"{stem}.manifest.json")


def file_facts(file: BinaryIO) -> Data:
    file.seek(0)
    digest = hashlib.file_digest(cast(BufferedIOBase, file), "sha256")
    return {"sha256": digest.hexdigest(), "bytes": file.seek(0, os.SEEK_END)}


def _name(path: Path, home: Path) -> str:
    """Vigil's own files are named from its root, and a user's from the NF's folder."""
    own = any(path.resolve().is_relative_to(top) for top in (LIBVIG, SHIPPED_NFS, SHIPPED_SPECS))
    return os.path.relpath(path.resolve(), ROOT if own else home)


def _hashes(paths: Iterable[Path], home: Path) -> dict[str, str]:
    return dict(sorted((_name(path, home), sha256(path.read_bytes())) for path in paths))


def source_files(program: Program) -> list[Path]:
    """Its C files, and the headers that they include, but for the system's."""
    return [path for file in program.source.files for path in (file, *with_headers(file)[1:])]


def describe(program: Program, with_specs: bool) -> Data:
    home = program.source.files[0].parent
    return {
        "name": program.name,
        "bitcode_sha256": sha256(program.bitcode),
        "sources": _hashes(source_files(program), home),
        "specs": _hashes(proofs.spec_files(program) if with_specs else (), home),
    }


def _nf_proof(program: Program, report: Data) -> Data:
    """The lasting part of what `vigil verify --json` prints."""
    home = program.source.files[0].parent

    def notes(found: list[Data]) -> list[str]:
        places = ((note["where"], note["text"]) for note in found)
        return [
            f"{_name(Path(at['file']), home)}:{at['line']}: {text}: {at['source'].strip()}"
            for at, text in places
        ]

    findings = [
        {
            "subject": _name(Path(it["subject"]), home) if "/" in it["subject"] else it["subject"],
            **{key: it[key] for key in ("verdict", "claims", "complete")},
            "only_where": notes(it["assumptions"]),
            "unreached": notes(it["unreached"]),
        }
        for it in report["findings"]
    ]
    return {key: report[key] for key in ("verdict", "safety_only", "settings")} | {
        "findings": findings
    }


def _tools() -> dict[str, str | None]:
    clang = subprocess.run([find_clang(), "--version"], capture_output=True, text=True).stdout
    native = {what: found for what, found, _ in native_requirements()}
    return {
        "vigil": version("vigil"),
        "clang": clang.partition("\n")[0],
        "dpdk": dpdk.VERSION,
        "binutils": native["binutils"],
        "bearssl": native["BearSSL"],
        "solver": solver.VERSION,
        **tools.for_images(),
    }


def compose(
    recipe: Recipe,
    stack: Stack,
    kernel: bytes,
    nfs: list[Data],
    reports: list[Data],
    under: Data | None,
) -> Data:
    """All but the image's own hash. `nfs` come from `describe`, and have `reports` if the stack
    `under` them has one."""
    found = [*reports, under] if under else []
    proved = len(found) > len(nfs) and all(report["verdict"] == PROVED for report in found)
    verdicts = [*map(_nf_proof, recipe.programs, reports)]
    library = [*LIBVIG.glob("*.[ch]"), *LIBVIG.glob("*/**/*.[ch]")]
    trusted = trusted_sources() | (box_sources() if recipe.box else {})
    return {
        "verdict": PROVED if proved else UNPROVED,
        "kernel": {"sha256": sha256(kernel), "bytes": len(kernel)},
        "shape": asdict(recipe.shape),
        "command_line": command_line(recipe.words),
        "settings": list(recipe.settings),
        "tables": {table.name: sha256(table.rows) for table in recipe.tables},
        "holds_link_key": recipe.holds_key,
        "assumptions": under and under["assumptions"],
        "tools": _tools(),
        "nfs": [nf | {"proof": proof} for nf, proof in zip_longest(nfs, verdicts)],
        "stack": {
            "bitcode_sha256": sha256(stack.bitcode),
            "proof": under,
            "dpdk_tree_sha256": stack.dpdk_sha256,
            "sources": dict(sorted({**stack.sources, **stack.headers}.items())),
        },
        "libvig_sources": _hashes(library, ROOT),
        "trusted_sources": dict(sorted(trusted.items())),
    }


def text_of(image: Data, facts: Data) -> bytes:
    whole = {"vigil-manifest": FORMAT, "image": image, **facts}
    return json.dumps(whole, indent=2).encode() + b"\n"


def verdict_on(image: BinaryIO, path: Path) -> str | None:
    """What the manifest beside an image says of it, or None if it has none."""
    beside, remedy = path_for(path), "make the image again, or remove the manifest"
    try:
        with beside.open("rb") as file:
            data = json.loads(file.read(_MOST_BYTES))
        if (found := data["vigil-manifest"]) != FORMAT:
            raise InputError(f"{beside} has the format {found!r}, and this Vigil reads {FORMAT}")
        verdict, facts = str(data["verdict"]), data["image"]
    except FileNotFoundError:
        return None
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError(f"{beside} is damaged", remedy=remedy) from None
    if facts != file_facts(image):
        raise InputError(f"{path} is not the image that {beside} describes", remedy=remedy)
    return verdict

"""The `vigil` command."""

import io
import json
import os
import shlex
import signal
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer
from vigil.control.auditbox.audit.cli import app as audit_app
from vigil.control.auditbox.cli import app as chain_app
from vigil.control.sblocks.cli import app as sblocks_app
from vigil.control.sdnsec.cli import app as sdnsec_app
from vigil.control.splitbox.cli import app as splitbox_app
from vigil.toolchain.engines import Engine
from vigil.toolchain.image import cli as image_cli
from vigil.toolchain.locate import NfSource, files_in, locate
from vigil.toolchain.new import FILES, create
from vigil.toolchain.paths import LIBVIG
from vigil.toolchain.program import compile_nf
from vigil.toolchain.report_data import (
    BAD_INPUT,
    EXIT_CODES,
    Data,
    Recalled,
    error_data,
    report_data,
)
from vigil.toolchain.report_text import print_data
from vigil.toolchain.store import open_store
from vigil.toolchain.supervise import supervise
from vigil.toolchain.verify import OF_CLUSTER, Report, verify
from vigil.toolchain.verify_protocol import locate_protocol, verify_protocol
from vigil.toolchain.wrap import only_inner, pair_data, print_pair
from vigil.validator.errors import InputError, UndecidedError
from vigil.validator.parallel import cores
from vigil.validator.results import Finding, Verdict

if TYPE_CHECKING:
    from vigil.toolchain.stack.command import Depth

app = typer.Typer(
    help="Network functions in C, proved correct at the push of a button.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(chain_app, name="chain")
app.add_typer(audit_app, name="audit")
app.add_typer(sdnsec_app, name="sdnsec")
app.add_typer(splitbox_app, name="splitbox")
app.add_typer(sblocks_app, name="sblocks")
Nf = Annotated[str, typer.Argument(metavar="NF", help="A C file, a folder, or a shipped name.")]
Specs = Annotated[
    list[Path] | None, typer.Argument(metavar="[SPEC]...", help="By default, the NF's own.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Wrap = Annotated[list[str] | None, typer.Option(metavar="INNER", help="An NF that this one wraps.")]
_GRACE_SECONDS = 45  # past the time limit, for running counterexamples
_NF_SECONDS, _KLEE_SECONDS, _STACK_SECONDS, _BUILD_SECONDS, _UNDECIDED = 120, 1800, 900, 900, 3


class Layer(StrEnum):
    NF = "nf"
    DPDK = "dpdk"
    FULL = "full"


def _leave(code: int) -> NoReturn:
    """Ends at once: a solver may still be running, and freeing deep terms takes long."""
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(code)


def _finish(data: Data, as_json: bool, show: Callable[[Data], None] = print_data) -> NoReturn:
    with suppress(BrokenPipeError, SystemExit):  # a reader that has left changes no verdict
        if as_json:
            print(json.dumps(data, indent=2))
        else:
            show(data)
    _leave(data["exit_code"])


def _internal(error: Exception) -> str:
    if os.environ.get("VIGIL_DEBUG"):
        traceback.print_exception(error)
    if isinstance(error, MemoryError | RecursionError):
        return "this is too large for the prover"
    return f"a fault in Vigil itself, {error!r}; VIGIL_DEBUG=1 shows where"


def _failure_data(
    nf: str, error: Exception, started: float, engine: Engine = Engine.BUILTIN
) -> Data:
    if isinstance(error, InputError):
        return error_data(error)
    reason = str(error) if isinstance(error, UndecidedError) else _internal(error)
    findings = [Finding("safety", Verdict.UNDECIDED, reason)]
    return report_data(
        Report(nf, findings, None, {}, True, time.monotonic() - started, engine=engine)
    )


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"vigil {version('vigil')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_show_version)
    ] = False,
) -> None:
    pass


def _spec_files(given: list[Path]) -> list[Path]:
    files: list[Path] = []
    for path in given:
        found = files_in(path, ".py") if path.is_dir() else (path,)
        if not found:
            raise InputError(f"the folder {path} holds no spec")
        if path.suffix.lower() in (".c", ".h"):
            raise InputError(f"{path} is not a spec", remedy="put an NF's C files in one folder")
        files += found
    return files


def _with_depth(
    data: Data, sources: list[NfSource], depth: "Depth | None", timeout: int | None
) -> Data:
    if depth is None or data["exit_code"]:
        return data
    from vigil.toolchain.stack.command import deepen  # most commands need none of it

    seconds = timeout or _STACK_SECONDS
    limit = 4 * seconds + _BUILD_SECONDS  # three models of NICs, and the settings
    deep = supervise(partial(deepen, data, sources, depth, seconds), limit)
    found = (finding for stack in deep["stacks"] for finding in stack["findings"])
    cached = data["cached"] + [it["subject"] for it in found if isinstance(it, Recalled)]
    of_cluster = OF_CLUSTER if OF_CLUSTER.keys() <= data["assumptions"].keys() else {}
    return deep | {"cached": cached, "assumptions": deep["assumptions"] | of_cluster}


def _depth(
    layer: Layer, nics: list[image_cli.Nic], ports: int | None, link: bool, wraps: bool, reuse: bool
) -> "Depth | None":
    if layer is Layer.NF:
        if nics or ports or link:
            raise InputError(
                "--nic, --ports and --link are about an image", None, "add --layer full"
            )
        return None
    from vigil.toolchain.stack.command import depth_of

    drivers = ["ixgbe" if nic is image_cli.Nic.IXGBE else "e1000" for nic in nics]
    return depth_of(drivers or ("e1000", "ixgbe"), ports, link, wraps, layer is Layer.FULL, reuse)


def _proof(work: Callable[..., Report], seconds: int, reuse: bool, scheduler: str | None) -> Data:
    spread = None
    if scheduler is not None:
        from vigil.toolchain.cluster import Cluster

        spread = Cluster.at(scheduler, seconds).answers
    work = partial(work, store=open_store(reuse), cluster=spread)
    return report_data(supervise(work, seconds + _GRACE_SECONDS))


def _verify_pair(
    outer: str,
    inner: str,
    timeout: int,
    out: Path | None,
    engine: Engine,
    proof: Callable[..., Data],
) -> list[Data]:
    sources, reports = {"outer": locate(outer), "inner": locate(inner)}, []
    abandoned: Exception | None = None
    for role, source in sources.items():
        started = time.monotonic()
        try:
            if abandoned:  # the first proof may still be running
                raise UndecidedError("not tried, since the outer NF's proof did not end")
            work = partial(verify, source, (), timeout, out and out / role, engine=engine)
            reports.append(proof(work))
        except Exception as error:
            abandoned = None if isinstance(error, InputError) else error
            reports.append(_failure_data(source.name, error, started, engine))
    return reports


@app.command("verify")
def verify_command(
    nf: Nf,
    specs: Specs = None,
    layer: Annotated[Layer, typer.Option(case_sensitive=False, help="How deep.")] = Layer.NF,
    engine: Annotated[
        Engine, typer.Option(case_sensitive=False, help="What explores the NF's C.")
    ] = Engine.BUILTIN,
    as_json: AsJson = False,
    no_cache: image_cli.NoCache = False,
    timeout: Annotated[
        int | None, typer.Option(min=1, max=10**6, help="Seconds to try for.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Where to save counterexamples.")] = None,
    wrap: Wrap = None,
    nic: Annotated[
        list[image_cli.Nic] | None,
        typer.Option(case_sensitive=False, help="The image's driver; by default, each."),
    ] = None,
    ports: image_cli.Ports = None,
    link: Annotated[bool, typer.Option("--link", help="The image has a link.")] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Prove on this Dask cluster.")
    ] = None,
) -> None:
    """Prove that an NF is safe and meets its specs.

    Exit 0: proved. 1: refuted. 2: bad input. 3: undecided or vacuous.
    """
    started = time.monotonic()
    try:
        inner = only_inner(wrap)
        seconds = timeout or (_NF_SECONDS if engine is Engine.BUILTIN else _KLEE_SECONDS)
        depth = _depth(layer, nic or [], ports, link, inner is not None, not no_cache)
        proof = partial(_proof, seconds=seconds, reuse=not no_cache, scheduler=scheduler)
        if inner:
            if specs:
                raise InputError("with --wrap, each NF has its own specs", remedy="name no spec")
            outer, within = _verify_pair(nf, inner, seconds, out, engine, proof)
            if not within["exit_code"]:
                outer = _with_depth(outer, [locate(nf), locate(inner)], depth, timeout)
            _finish(pair_data(outer, within), as_json, print_pair)
        if protocol := locate_protocol(nf):
            given = {"spec": specs, "layer": depth, "engine": engine is not Engine.BUILTIN}
            if extra := next((name for name, value in given.items() if value), None):
                raise InputError(
                    f"{nf} is a protocol, and takes no {extra}", remedy="name it alone"
                )
            data = proof(partial(verify_protocol, nf, protocol, seconds))
        else:
            source, paths = locate(nf), _spec_files(specs or [])
            data = proof(partial(verify, source, paths, seconds, out, engine=engine))
            data = _with_depth(data, [source], depth, timeout)
    except Exception as error:
        data = _failure_data(nf, error, started, engine)
    _finish(data, as_json)


@app.command("mutate")
def mutate_command(
    nf: Nf,
    specs: Specs = None,
    sample: Annotated[int | None, typer.Option(min=1, help="Try only this many mutants.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Which sample.")] = 0,
    lines: Annotated[
        list[str] | None, typer.Option(metavar="[FILE:]A-B", help="Only those on these lines.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="ID,...", help="Only those with these ids.")
    ] = None,
    only_list: Annotated[bool, typer.Option("--list", help="List them, and verify none.")] = False,
    min_score: Annotated[
        float | None,
        typer.Option(min=0, max=100, metavar="PERCENT", help="Exit 0 if this many are refuted."),
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=256, help="How many at once; by default, the cores.")
    ] = None,
    timeout: Annotated[int, typer.Option(min=1, max=10**6, help="Seconds for each.")] = 120,
    as_json: AsJson = False,
) -> None:
    """Make small changes to an NF, and list those that its specs let through.

    Exit 0: none. 1: some survive. 2: bad input. 3: some are undecided.
    """
    from vigil.toolchain.mutate.command import Options, mutate  # other commands start sooner
    from vigil.toolchain.mutate.report import print_mutation

    started, jobs = time.monotonic(), jobs or cores()
    options = Options(sample, seed, jobs, timeout, only_list, lines or [], only or [], min_score)
    try:
        data = mutate(locate(nf), _spec_files(specs or []), options)
    except Exception as error:
        data = _failure_data(nf, error, started)
    _finish(data, as_json, print_mutation)


@app.command("verify-libvig")
def verify_libvig_command(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Functions, or files' stems.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=10**6, help="For the solver's choices.")] = 0,
) -> None:
    """Prove libVig's C against its contracts, for every capacity."""
    from vigil.toolchain.libproof.command import verify_libvig  # other commands start sooner

    raise typer.Exit(EXIT_CODES[verify_libvig(LIBVIG, names or [], seed)])


@app.command("run", add_help_option=False)
def run_command() -> None:
    """Run an NF on captures or live interfaces: vigil run NF --help."""


def _run(arguments: list[str]) -> int:
    """The NF's own program reads the options, `--` and `--help` among them."""
    if not arguments or arguments[0].startswith("-"):
        asked = arguments[:1] in (["--help"], ["-h"])
        print(_RUN_USAGE, file=sys.stdout if asked else sys.stderr)
        return 0 if asked else BAD_INPUT
    from vigil.toolchain import run as runner

    return runner.run(compile_nf(locate(arguments[0])), arguments[1:])


_RUN_USAGE = """\
Usage: vigil run NF --in PORT=FILE... --out DIR [--set NAME=VALUE]...   replay captures
       vigil run NF --iface NAME --iface NAME... [-- EAL arguments]     run live
       vigil run NF --sanitize ...                                      under ASan and UBSan
       vigil run NF --wrap INNER ...                                    around another NF
       vigil run NF --help                                              all options and settings"""


@app.command("build")
def build_command(
    nf: Nf,
    sanitize: Annotated[
        bool, typer.Option("--sanitize", help="Check it with ASan and UBSan as it runs.")
    ] = False,
    wrap: Wrap = None,
) -> None:
    """Build an NF into a program for Linux, and print its path."""
    from vigil.toolchain import build as builder

    def work(tell: Callable[[str], None]) -> Path:
        tell("building")
        outer, inner = compile_nf(locate(nf)), only_inner(wrap)
        return builder.build(outer, sanitize, compile_nf(locate(inner)) if inner else None)

    print(supervise(work, _BUILD_SECONDS))


app.command("image", cls=image_cli.WithLists)(image_cli.image)
app.command("boot", cls=image_cli.WithLists)(image_cli.boot)


@app.command("fetch-dpdk")
def fetch_dpdk_command(
    tarball: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Its tarball, in place of a download.")
    ] = None,
) -> None:
    """Obtain and check DPDK's source, from which NFOS is built, and print its path."""
    from vigil.toolchain.image.fetch import fetch  # other commands start sooner

    print(fetch(tarball))


@app.command("new")
def new_command(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Start an NF, with a spec that it meets."""
    create(folder)
    print(f"Wrote {', '.join(FILES)}. Next: vigil verify {shlex.quote(str(folder))}")


@app.command("doctor")
def doctor_command(as_json: AsJson = False) -> None:
    """Check that all that Vigil needs is installed."""
    from vigil.toolchain.doctor import checks

    found = checks()
    if as_json:
        print(json.dumps([asdict(check) for check in found], indent=2))
    for check in () if as_json else found:
        missing = f"needed for {check.needed_for}: {check.remedy}"
        state = "ok" if check.found else "absent" if check.optional else "missing"
        print(f"{state:<8}{check.name:<12}{check.found or missing}")
    raise typer.Exit(0 if all(check.found or check.optional for check in found) else BAD_INPUT)


def main() -> None:
    signal.signal(signal.SIGINT, lambda number, _: _leave(128 + number))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        if sys.argv[1:2] == ["run"]:
            _leave(_run(sys.argv[2:]))
        app()
    except InputError as error:
        _finish(error_data(error), False)
    except Exception as error:
        reason = str(error) if isinstance(error, UndecidedError) else _internal(error)
        print(f"error: {reason}", file=sys.stderr)
        _leave(_UNDECIDED)

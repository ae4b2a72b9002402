"""The toolchain's commands. Each imports its work late, so that completion is quick."""

import io
import json
import shlex
import signal
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from vigil.toolchain import cli_proving
from vigil.toolchain.cli_options import AsJson, Nf, Wrap
from vigil.toolchain.ending import finish, interrupted, leave, reason_for
from vigil.toolchain.image import cli as image_cli
from vigil.toolchain.locate import locate
from vigil.toolchain.new import FILES, create
from vigil.validator.errors import InputError

app = typer.Typer(
    help="Network functions in C, proved correct at the push of a button.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("verify")(cli_proving.verify_command)
app.command("mutate")(cli_proving.mutate_command)
app.command("verify-libvig")(cli_proving.verify_libvig_command)
_BUILD_SECONDS, _UNDECIDED = 900, 3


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


@app.command("run", add_help_option=False)
def run_command(nf: Nf) -> None:
    """Run an NF on captures or live interfaces: vigil run NF --help."""


def _run(arguments: list[str]) -> int:
    """The NF's own program reads the options, `--` and `--help` among them."""
    from vigil.toolchain.program import compile_nf
    from vigil.toolchain.report_data import BAD_INPUT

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
    from vigil.toolchain.program import compile_nf
    from vigil.toolchain.supervise import supervise
    from vigil.toolchain.wrap import only_inner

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
    from vigil.toolchain.image.fetch import fetch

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
    from vigil.toolchain.report_data import BAD_INPUT

    found = checks()
    if as_json:
        print(json.dumps([asdict(check) for check in found], indent=2))
    for check in () if as_json else found:
        missing = f"needed for {check.needed_for}: {check.remedy}"
        state = "ok" if check.found else "absent" if check.optional else "missing"
        print(f"{state:<8}{check.name:<12}{check.found or missing}")
    raise typer.Exit(0 if all(check.found or check.optional for check in found) else BAD_INPUT)


def main() -> None:
    signal.signal(signal.SIGINT, interrupted)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        if sys.argv[1:2] == ["run"]:
            leave(_run(sys.argv[2:]))
        app()
    except InputError as error:
        from vigil.toolchain.report_data import error_data

        finish(error_data(error), False)
    except Exception as error:
        print(f"error: {reason_for(error)}", file=sys.stderr)
        leave(_UNDECIDED)

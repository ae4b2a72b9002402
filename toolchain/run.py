"""Builds an NF and runs it in the foreground."""

import signal
import subprocess

from vigil.toolchain.build import build
from vigil.toolchain.locate import locate
from vigil.toolchain.orderly import handling
from vigil.toolchain.program import Program, compile_nf
from vigil.toolchain.wrap import only_inner
from vigil.validator.errors import InputError
from vigil.validator.parallel import signal_at_parents_death


def _take_wrap(options: list[str]) -> tuple[str | None, list[str]]:
    """The NF that --wrap names, and the other options."""
    named, others, words = [], [], iter(options)
    for word in words:
        option, equals, value = word.partition("=")
        if option == "--wrap":
            named.append(value if equals else next(words, ""))
        else:
            others.append(word)
    return only_inner(named), others


def run(program: Program, arguments: list[str]) -> int:
    """Returns the program's exit status. It parses all arguments but --sanitize and --wrap."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    inner, given = _take_wrap(arguments[:end])
    options = [argument for argument in given if argument != "--sanitize"]
    executable = build(program, options != given, compile_nf(locate(inner)) if inner else None)
    arguments = [*options, *arguments[end:]]
    # Otherwise `kill -9` on this process would leave the NF forwarding, with nobody watching.
    stop_with_parent = signal_at_parents_death(signal.SIGTERM)
    try:
        # The arguments may name inherited descriptors, as `--in 0=<(zcat a.pcap.gz)` does.
        child = subprocess.Popen(
            [executable, *arguments], close_fds=False, preexec_fn=stop_with_parent
        )
    except OSError as error:
        raise InputError(
            f"cannot run {executable}: {error.strerror}",
            remedy="remove that file, or set VIGIL_CACHE to a folder that allows programs",
        ) from error
    with handling(child.send_signal):
        status = child.wait()
    return status if status >= 0 else 128 - status

"""The arguments of `vigil image` and `vigil boot`. Their work is imported late."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand
from vigil.toolchain import completion
from vigil.toolchain.cli_options import Nf, Wrap
from vigil.toolchain.image import qemu

_LISTS = ("--in", "--iface", "--set", "--table")


class Nic(StrEnum):
    E1000 = "e1000"
    E1000E = "e1000e"
    IXGBE = "ixgbe"


class Firmware(StrEnum):
    BIOS = "bios"
    UEFI = "uefi"


class WithLists(TyperCommand):
    """After the NF, `--in 0=a 1=b` means `--in 0=a --in 1=b`, as it does to `vigil run`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words, option, filled = [], "", False
        for word in args:
            if word.startswith("-"):
                option, filled = word.partition("=")[0], "=" in word
            else:
                words += [option] * (filled and option in _LISTS and not args[0].startswith("-"))
                filled = True
            words.append(word)
        return super().parse_args(ctx, words)


def _many(option: str, metavar: str, text: str) -> Any:
    return typer.Option(option, metavar=metavar, help=text)


Words = list[str] | None
Ports = Annotated[int | None, typer.Option(metavar="N", min=1, help="The NICs that lead outside.")]
Settings = Annotated[Words, _many("--set", "NAME=VALUE", "Change a setting.")]
Tables = Annotated[Words, _many("--table", "NAME=FILE", "Fill a table from a file.")]
LinkKey = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Add a NIC for the link, with this key.")
]
LinkRate = Annotated[
    int | None, typer.Option(metavar="N", min=1, max=64, help="The link's frames in each tick.")
]
Unproved = Annotated[bool, typer.Option("--unproved", help="Prove nothing first.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Reuse no earlier proof.")]


def image(
    nf: Nf,
    nic: Annotated[
        Nic, typer.Option(case_sensitive=False, help="e1000 and e1000e are one driver.")
    ] = Nic.E1000,
    ports: Ports = None,
    settings: Settings = None,
    tables: Tables = None,
    wrap: Wrap = None,
    link_key: LinkKey = None,
    link_rate: LinkRate = None,
    attest: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Add a link, to the controller with this key alone."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="By default, NF.iso.")
    ] = None,
    unproved: Unproved = False,
    no_cache: NoCache = False,
) -> None:
    """Prove an NF down to its NICs, and make an ISO that boots it on NFOS.

    Exit 0: made. 1: refuted. 2: bad input. 3: undecided or vacuous.
    """
    from vigil.toolchain.image import commands

    driver = "ixgbe" if nic is Nic.IXGBE else "e1000"
    lists = tuple(settings or ()), tuple(tables or ()), tuple(wrap or ())
    order = commands.Order(
        nf, driver, ports, *lists, link_key, link_rate, None, unproved, no_cache, attest
    )
    raise typer.Exit(commands.exit_code(partial(commands.image, order, output)))


def boot(
    nf: Annotated[
        str,
        typer.Argument(
            metavar="NF", help="An NF, or an ISO from `vigil image`.", autocompletion=completion.nfs
        ),
    ],
    inputs: Annotated[Words, _many("--in", "PORT=FILE", "Replay a capture into a port.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="For what ports send.")] = None,
    real_time: Annotated[
        bool, typer.Option("--real-time", help="Keep the pauses between a capture's frames.")
    ] = False,
    seed: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=2**64 - 1, help="For a replay's vig_random."),
    ] = None,
    ifaces: Annotated[Words, _many("--iface", "NAME", "Run live, with this next port.")] = None,
    link: Annotated[str | None, typer.Option(metavar="NAME", help="The link's interface.")] = None,
    nic: Annotated[Nic, typer.Option(case_sensitive=False, help="QEMU has no ixgbe.")] = Nic.E1000,
    firmware: Annotated[Firmware, typer.Option(case_sensitive=False)] = Firmware.BIOS,
    usb: Annotated[bool, typer.Option("--usb", help="Boot from a USB stick, not a CD.")] = False,
    memory: Annotated[
        int, typer.Option(metavar="MIB", min=qemu.LEAST_MEMORY, max=qemu.MOST_MEMORY)
    ] = qemu.DEFAULT_MEMORY,
    no_kvm: Annotated[bool, typer.Option("--no-kvm", help="Emulate the processor.")] = False,
    tpm: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Add a TPM that is kept here. It needs UEFI.")
    ] = None,
    echo: Annotated[bool, typer.Option("--console", help="Show the serial console.")] = False,
    ports: Ports = None,
    settings: Settings = None,
    tables: Tables = None,
    wrap: Wrap = None,
    link_key: LinkKey = None,
    link_rate: LinkRate = None,
    unproved: Unproved = False,
    no_cache: NoCache = False,
) -> None:
    """Prove an NF and boot it on NFOS in QEMU, over captures or live.

    With neither --in nor --iface it shows the console, until Ctrl-C.
    """
    from vigil.toolchain.image import booting, commands

    if nic is Nic.IXGBE:
        raise booting.no_such_nic(nic)
    lists = tuple(settings or ()), tuple(tables or ()), tuple(wrap or ())
    order = commands.Order(
        nf, "e1000", ports, *lists, link_key, link_rate, seed, unproved, no_cache
    )
    cabling = booting.Cabling(inputs or (), out, real_time, ifaces or (), link)
    kvm = not no_kvm and qemu.kvm_is_usable()
    hardware = qemu.Hardware(
        nic.value, firmware is Firmware.UEFI or bool(tpm), usb, memory, kvm, tpm
    )
    raise typer.Exit(commands.exit_code(partial(booting.boot, order, cabling, hardware, echo)))

"""Carries frames between Linux interfaces and a booted image, until a signal stops it."""

import sys
import threading
from collections import Counter
from collections.abc import Mapping, Sequence

from rich.console import Console
from vigil.toolchain.image.console import Counters
from vigil.toolchain.image.interfaces import Interface
from vigil.toolchain.image.iso import Label
from vigil.toolchain.image.machine import Machine, boot
from vigil.toolchain.image.qemu import Hardware
from vigil.toolchain.orderly import handling
from vigil.toolchain.report_rows import print_rows
from vigil.validator.interface import MAX_FRAME

# Past this many bytes for one NIC, frames wait in the kernel, which counts those that it drops.
_MOST_BACKLOG, _BURST, _TURN = 256 << 10, 64, 0.1


def _name(label: Label, nic: int) -> str:
    return f"port{nic}" if nic < label.shape.ports else "link"


def _announce(label: Label, cables: Mapping[int, Interface], hardware: Hardware) -> None:
    names = [
        cables[nic].name if nic in cables else "not connected" for nic in range(label.shape.nics)
    ]
    ports = ", ".join(
        f"port {nic} is {name}" for nic, name in enumerate(names[: label.shape.ports])
    )
    link = f", and the link is {names[-1]}" * label.shape.link
    text = f"{label.title} is running on NFOS ({hardware}): {ports}{link}. Ctrl-C stops it."
    print_rows(Console(stderr=True), iter([(text,)]))


def _forward(
    machine: Machine, label: Label, cables: Mapping[int, Interface], own: Counter[str]
) -> None:
    open_ = [it.socket for nic, it in cables.items() if machine.backlog(nic) < _MOST_BACKLOG]
    readable = machine.turn(_TURN, open_)
    for nic, cable in cables.items():
        warned = cable.unfinished_checksums
        for _ in range(_BURST if cable.socket in readable else 0):
            if (frame := cable.receive()) is None:
                break
            if len(frame) <= MAX_FRAME:
                machine.send(nic, frame)
            else:
                own.update(["event.too_long", f"{_name(label, nic)}.received"])
        if cable.unfinished_checksums and not warned:
            print(
                f"warning: frames reach {cable.name} with unfinished checksums; run "
                "`ethtool -K NAME tx off` on the interface that sends them",
                file=sys.stderr,
            )


def run(
    machine: Machine,
    label: Label,
    ports: Sequence[Interface],
    link: Interface | None,
    hardware: Hardware,
) -> Counters:
    """It boots the machine, since nf_init may send frames."""
    cables = dict(enumerate(ports)) | ({label.shape.ports: link} if link else {})  # by NIC
    own: Counter[str] = Counter()  # what happens outside the machine

    def send(nic: int, frame: bytes) -> None:
        if nic not in cables or not cables[nic].send(frame):
            own[f"{_name(label, nic)}.sent"] -= 1
            own[f"{_name(label, nic)}.unsent"] += 1

    machine.on_frame = send
    boot(machine)
    stop = threading.Event()
    with handling(lambda _: stop.set()):
        for cable in cables.values():
            cable.listen()
        _announce(label, cables, hardware)
        while not stop.is_set():
            _forward(machine, label, cables, own)
    counters = machine.counters()
    missed = {f"{_name(label, nic)}.missed": cable.missed() for nic, cable in cables.items()}
    missed.pop("link.missed", None)  # what the link loses, it sends again
    return {name: max(count + own[name], 0) for name, count in counters.items()} | missed

"""Nodes that boot on NFOS in QEMU: each has an image that attests, and a TPM of its own."""

import json
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vigil.control import deployment, files, keys
from vigil.control.gate import Gate
from vigil.control.link import Position
from vigil.control.quotes import PCRS, Expected
from vigil.toolchain.image import swtpm, tools
from vigil.validator.errors import InputError

if TYPE_CHECKING:  # a controller starts sooner without the compiler
    from vigil.toolchain.image.making import Kernel

IMAGE, MANIFEST, TPM = "node.iso", "node.manifest.json", "tpm"
_IDENTITY, _TRUSTED, _SECRET = "tpm.pem", "attested", "controller.key"


@dataclass(frozen=True)
class Image:
    kernel: "Kernel"
    facts: dict[str, Any]  # for its manifest
    secret: bytes = field(repr=False)  # the controller's, whose public half is in the image


def require_tools() -> None:
    tools.for_images()
    tools.ovmf()
    for name in (tools.QEMU, tools.SWTPM, tools.TPM_TOOL):
        tools.find(name)


def install(state: Path, name: str, image: Image, memory: int) -> list[str]:
    """The arguments of nfos_node, but for the link's interface and the ports'."""
    from vigil.toolchain.image.making import save

    (folder := deployment.folder_of(state, name).absolute()).mkdir(mode=0o700, exist_ok=True)
    save(image.kernel, None, image.facts, folder / IMAGE)
    files.replace(folder / _IDENTITY, swtpm.identity(folder / TPM))
    for earlier in (_TRUSTED, _SECRET):
        (folder / earlier).unlink(missing_ok=True)
    keys.create(folder / _SECRET, key=image.secret)
    return [str(folder / IMAGE), str(folder / TPM), str(memory)]


def is_machine(state: Path, name: str) -> bool:
    return (deployment.folder_of(state, name) / _IDENTITY).exists()


def gate_to(state: Path, name: str, resume: Position | None) -> Gate:
    folder = deployment.folder_of(state, name)
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        tpm, pcrs = (folder / _IDENTITY).read_bytes(), manifest["pcrs"]
        expected = Expected(tpm, {at: pcrs[at] for at in PCRS}, manifest["command_line"])
        trusted = (folder / _TRUSTED).read_bytes() if (folder / _TRUSTED).exists() else None
        secret = keys.load(folder / _SECRET)
        return Gate(secret, expected, resume, trusted, partial(files.replace, folder / _TRUSTED))
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"what {folder} says of the machine {name} is damaged") from None

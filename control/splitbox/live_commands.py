"""The commands that need no rules: `status`, `down` and `load`."""

import socket
from collections.abc import Iterator
from pathlib import Path

from vigil.control import deployment, requests
from vigil.control.live import Status, describe_hosts, describe_stage, require_root, show_status
from vigil.control.output import say
from vigil.control.splitbox import bundles, live, messages
from vigil.control.splitbox import state as stored
from vigil.control.splitbox.model import ENTRY
from vigil.control.state import claimed
from vigil.toolchain.orderly import orderly
from vigil.validator.errors import InputError

_SECONDS = 30


def describe(found: Status) -> Iterator[str]:
    yield f"{found['box']} {describe_stage(found, 'splitbox')}"
    width = max(map(len, found.get("pids", ())), default=0) + 2
    for name, pid in found.get("pids", {}).items():
        condition = f"{found.get('nodes', {}).get(name, 'running')}, pid {pid}" if pid else "dead"
        yield f"  {name:<{width}}{condition}"
    yield from describe_hosts(found)
    for way, it in found.get("boxes", {}).items():
        blinds = f"{it['blinds']} blinds of generation {it['generation']}"
        yield f"the way {way}: {it['matches']} matches, {blinds}" + ", renewing" * it["renewing"]
        if it["disk_error"]:
            yield f"{it['disk_error']}; no more are dealt"
    if found["unproved"] and found["stage"] != "down":
        yield f"not proved: {', '.join(found['unproved'])}"


def status(state: Path, as_json: bool) -> int:
    return show_status(state, live.status, describe, as_json)


def down(state: Path) -> None:
    require_root("splitbox", "down")
    if not (state / deployment.FOLDER).is_dir():
        stored.load(state)  # a mistyped folder is an error
    with orderly(), claimed(state):
        say([f"The box is down{'' if live.down(state) else ' already'}."])


def load(path: Path, control: Path) -> None:
    bundle = bundles.load_bundle(path)
    last = [messages.using(bundle)] if bundle.party == ENTRY else []
    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as node:
            node.settimeout(_SECONDS)
            with requests.short_path(control) as address:
                node.connect(address)
            for message in (*messages.loading(bundle), *last):
                node.send(message)
    except OSError as error:
        why = f"cannot send to {control}: {error.strerror or 'the node does not read it'}"
        raise InputError(why, remedy="name the socket of the node's --control") from None
    say([f"Sent the bundle of {bundle.party}, generation {bundle.generation}."])

"""Brings boxes up in namespaces, asks their controller, and takes them down."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from vigil.control import deployment, live, staging
from vigil.control.deployment import Deployment
from vigil.control.launch import Launch, not_proved
from vigil.control.live import Status
from vigil.control.logs import CONTROLLER
from vigil.control.splitbox import daemon, wiring
from vigil.control.splitbox import state as stored
from vigil.control.splitbox.addresses import INSIDE, OUTSIDE
from vigil.control.splitbox.dealing import Deal
from vigil.control.splitbox.model import Box
from vigil.control.splitbox.state import IN, Running, node_name
from vigil.control.system import System
from vigil.validator.errors import InputError

SYSTEM = System("splitbox", "box", stored.load)
_SECONDS = 600  # the largest deal takes 80 s on a link, and may have to wait for another


def plan(boxes: Mapping[str, Box]) -> Deployment:
    """Its namespaces, if they are free. It has no commands yet."""
    names = [node_name(way, party) for way, box in boxes.items() for party in box.parties]
    homes = {name: f"{boxes[IN].name}.{name}" for name in (*names, CONTROLLER)}
    hosts = {side: f"{boxes[IN].name}.{side}" for side in (OUTSIDE, INSIDE)}
    staging.require_free(planned := Deployment(homes, {}, hosts, {}, []), "box")
    return planned


def _hindrance(status: Status) -> str:
    errors = [box["disk_error"] for box in status["boxes"].values()]
    silent = [f"{name} is silent" for name, it in status["nodes"].items() if it == "silent"]
    return str(next(filter(None, errors + silent), ""))


def _settle(state: Path, what: str, generations: Mapping[str, int]) -> None:
    def is_done(status: Status) -> bool:
        boxes = status["boxes"].items()
        return all(it["ready"] and it["generation"] >= generations.get(way, 0) for way, it in boxes)

    if not is_done(
        seen := live.wait_for(state, what, lambda s: is_done(s) or _hindrance(s), _SECONDS)
    ):
        raise InputError(f"cannot {what}: {_hindrance(seen)}")


def up(
    state: Path,
    running: Running,
    deals: Mapping[str, Deal],
    launches: Mapping[str, Mapping[str, Launch]],
) -> None:
    """The state folder must be claimed, and hold no deployment."""
    planned = plan(boxes := {way: it.box for way, it in deals.items()})
    stored.begin_run(state, running)
    with staging.deploying(state, planned):
        commands = {}
        for way in deals:
            for party, launch in launches[way].items():
                name, ports = node_name(way, party), wiring.interfaces_of(party)
                commands[name] = staging.process_command(state, name, launch, ports, 1)
        commands[CONTROLLER] = staging.module_command(daemon.__name__)
        deployment.save(state, planned := replace(planned, commands=commands))
        for way, it in deals.items():
            stored.save_deal(state, way, it)
        wiring.make(state, planned, boxes)
        live.start_all(state, planned)
        _settle(state, "load the nodes", {})
        live.wait_for_hosts(state, planned)


def _boxes(state: Path) -> dict[str, Box]:
    return {way: stored.load_deal(state, way).box for way in stored.load(state).ways}


def resume(state: Path, boxes: Mapping[str, Box], unproved: bool) -> bool:
    """Starts a new controller for nodes that have lost theirs. False if none are left."""
    if not (deployed := SYSTEM.orphaned(state)):
        return False
    if _boxes(state) != boxes:
        remedy = "give those that it has, or run `vigil splitbox down` first"
        raise InputError("the box that is running has other rules or settings", remedy=remedy)
    SYSTEM.check_resumable(stored.load(state).proofs, unproved)
    live.start_controller(state, deployed)
    _settle(state, "resume", {})
    return True


def status(state: Path) -> Status:
    running, found = stored.load(state), live.status(state, deployment.load(state))
    found.pop("awaited", None)
    found |= {"format": 1, "box": running.name}
    found["unproved"] = not_proved(running.proofs)
    is_whole = found["stage"] == "up" and not _hindrance(found) and all(found["pids"].values())
    boxes = found.get("boxes", {}).values()
    return found | {"healthy": is_whole and all(it["ready"] or it["renewing"] for it in boxes)}


def renew(state: Path, boxes: Mapping[str, Box]) -> None:
    """With new rules for any of the ways. It returns once each entry uses the new blinds."""
    if status(state)["stage"] != "up":
        raise SYSTEM.uncontrolled(state)
    running = _boxes(state)
    for way, box in boxes.items():
        if way not in running:
            raise InputError("it has no box for the way back", remedy="give `up` one, with --back")
        for name in ("processors", "blinds", "dummies"):
            if getattr(box, name) != getattr(running[way], name):
                remedy = "only the rules and `renew` can change while it runs"
                raise InputError(f"the box that is running has other `{name}`", remedy=remedy)
    for way in running:
        stored.offer_rules(state, way, boxes.get(way))
    if not (answer := live.ask(state, "renew")):
        raise InputError("cannot renew the blinds: the controller is silent")
    _settle(state, "renew the blinds", answer["awaited"])

"""From a topology's statements to its switches, hosts and groups."""

from dataclasses import dataclass, field
from itertools import product

from vigil.control.logs import CONTROLLER
from vigil.control.sdnsec.messages import FIRST_SWITCH
from vigil.control.sdnsec.topology import addresses
from vigil.control.sdnsec.topology.model import ANY, BROADCAST, Group, Host, Switch
from vigil.control.sdnsec.topology.syntax import options_of
from vigil.control.statements import Claims, Statement, require
from vigil.toolchain import values
from vigil.validator.errors import InputError, Location

MOST_SWITCHES, MOST_LINKS, MOST_HOSTS, MOST_GROUPS = 64, 128, 256, 256
MOST_PORTS = 31  # DPDK allows 32 devices, and one is the link to the controller
_FIRST_MAC = 0x02_00_00_00_00_01


def limit(count: int, most: int, what: str, line: Statement) -> None:
    if count > most:
        raise InputError(f"a network has at most {most} {what}", line.where, "use fewer")


@dataclass
class Wiring(Claims):
    """Give it all switches, then links, then hosts, then groups."""

    ports: dict[str, list[str]] = field(default_factory=dict)
    ids: dict[str, int] = field(default_factory=dict)
    hosts: dict[str, Host] = field(default_factory=dict)
    groups: dict[str, Group] = field(default_factory=dict)
    links: int = 0

    def _declare(self, name: str, line: Statement) -> None:
        self.claim(f"the name {values.name(name)}", line)
        if name in (ANY, BROADCAST, CONTROLLER):
            raise InputError(f"the name {name} is reserved", line.where, "choose another")

    def place_of(self, name: str) -> Location:
        return self.once[f"the name {name}"]

    def switch_id(self, name: str, line: Statement) -> int:
        require(name, self.ids, "switch", line, f"`switch {name}`")
        return self.ids[name]

    def _plug(self, switch: str, other: str, line: Statement) -> int:
        self.switch_id(switch, line)
        if (port := len(self.ports[switch])) == MOST_PORTS:
            message = f"{switch} has at most {MOST_PORTS} ports"
            raise InputError(message, line.where, "use another switch")
        self.ports[switch].append(other)
        return port

    def add_switches(self, line: Statement) -> None:
        for name in line.words["names"]:
            self._declare(name, line)
            if name in self.ids:
                raise ValueError(f"{name} is given twice")
            self.ports[name], self.ids[name] = [], FIRST_SWITCH + len(self.ids)
            limit(len(self.ids), MOST_SWITCHES, "switches", line)

    def add_links(self, line: Statement) -> None:
        for near, far in product(line.words["near"], line.words["far"]):
            if near == far:
                raise ValueError(f"{near} cannot be linked to itself")
            self.claim(f"the link {min(near, far)} -- {max(near, far)}", line)
            if far in self.ports.get(near, ()):
                raise ValueError(f"the link {near} -- {far} is given twice")
            self._plug(near, far, line)
            self._plug(far, near, line)
            self.links += 1
            limit(self.links, MOST_LINKS, "links", line)

    def add_host(self, line: Statement) -> None:
        name, switch = line.words["name"], line.words["switch"]
        self._declare(name, line)
        given = {word: value for word, (value,) in options_of(line.words["options"]).items()}
        mac = (_FIRST_MAC + len(self.hosts)).to_bytes(6)
        mac = addresses.host_mac(given["mac"]) if "mac" in given else mac
        self.claim(f"the MAC address {mac.hex(':')}", line)
        if address := addresses.host_address(given["address"]) if "address" in given else "":
            self.claim(f"the address {address.partition('/')[0]}", line)
        port = self._plug(switch, name, line)
        self.hosts[name] = Host(name, self.ids[switch], port, mac, address)
        limit(len(self.hosts), MOST_HOSTS, "hosts", line)

    def add_group(self, line: Statement) -> None:
        self._declare(name := line.words["name"], line)
        for member in (members := line.words["members"]):
            require(member, [ANY, *self.hosts], "host", line, f"`host {member} at ...`")
        self.groups[name] = Group(name, addresses.group_mac(line.words["address"]), tuple(members))
        limit(len(self.groups), MOST_GROUPS, "groups", line)

    def switches(self) -> tuple[Switch, ...]:
        for name, ports in self.ports.items():
            if len(ports) < 2:
                message = f"{name} needs at least two links or hosts"
                raise InputError(message, self.place_of(name), "add some, or remove it")
        return tuple(
            Switch(name, self.ids[name], tuple(ports), sum(port in self.ids for port in ports))
            for name, ports in self.ports.items()
        )

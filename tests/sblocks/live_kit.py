"""A live function, as its commands show it."""

import json
import os

from blocks_kit import sblocks
from network import Host
from system_kit import System
from vigil.control.sblocks import live

NAME = f"blocks{os.getpid()}"


class Live(System):
    def command(self, *words, status=0):
        return sblocks(*words, "--state", self.state, status=status)

    def host(self, side, address):
        (host := Host(side, f"{NAME}.{side}", self.network)).address("eth0", f"{address}/24")
        return host

    def status(self):
        return live.status(self.state)

    def alerts(self):
        return list(map(json.loads, self.command("alerts", "--json").splitlines()))

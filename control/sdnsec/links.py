"""Asks the switches which links work. One is dead if either end says so, or is silent."""

from dataclasses import dataclass

from vigil.control.sdnsec import events, messages
from vigil.control.sdnsec.paths import Link, link_of
from vigil.control.sdnsec.shared import Shared
from vigil.toolchain.values import SECOND

PERIOD = SECOND // 5
SILENCE = 10 * SECOND  # after which an answer is not waited for


@dataclass
class _Heard:
    asked: int  # by the clock for time-outs
    alive: frozenset[int] | None = None  # its ports, once it has said
    answered: int = -1  # when the last question that it answered was asked
    waiting: bool = True
    silent: bool = False


class Links:
    def __init__(self, it: Shared) -> None:
        self._it = it
        self._heard = {switch: _Heard(it.patience) for switch in it.sessions}
        self._changed = False
        self.dead: frozenset[Link] = frozenset()
        self.known = False  # until each switch has first answered, or has had its time

    @property
    def silent(self) -> set[int]:
        return {switch for switch, heard in self._heard.items() if heard.silent}

    def has_answered(self, switch: int, since: int) -> bool:
        """If so, all that it had logged by that time has come."""
        return self._heard[switch].answered > since

    def welcome(self, switch: int) -> None:
        self._heard[switch] = _Heard(self._it.patience, silent=self._heard[switch].silent)
        self._it.post(switch, messages.ask_status())

    def take(self, switch: int, alive: frozenset[int]) -> int:
        """It gives the time of the question."""
        heard = self._heard[switch]
        self._changed |= heard.silent or heard.alive != alive
        heard.alive, heard.answered = alive, heard.asked
        heard.waiting = heard.silent = False
        return heard.asked

    def _works(self, switch: int, port: int) -> bool:
        heard = self._heard[switch]
        return not heard.silent and (heard.alive is None or port in heard.alive)

    def advance(self) -> bool:
        """Whether a link or a switch has come or gone."""
        it = self._it
        for switch, heard in self._heard.items():
            if it.patience >= heard.asked + (SILENCE if heard.waiting else PERIOD):
                if heard.waiting and not heard.silent:
                    heard.silent = self._changed = True
                    it.say(events.Silent(switch))
                heard.asked, heard.waiting = it.patience, True
                it.post(switch, messages.ask_status())
        if not self._changed:
            return False
        self.known |= all(it.alive is not None or it.silent for it in self._heard.values())
        before, self._changed = self.dead, False
        self.dead = frozenset(
            link_of(a.id, b.id)
            for a, b in it.topology.links
            if not self._works(a.id, a.ports.index(b.name))
            or not self._works(b.id, b.ports.index(a.name))
        )
        for link in sorted(self.dead ^ before):
            it.say(events.LinkDown(link) if link in self.dead else events.LinkUp(link))
        return True

"""What the tests of every live system share."""

import os
import signal
from contextlib import contextmanager
from pathlib import Path

from nf_kit import wait_until
from vigil.control.live import down


class System:
    """Each kind adds `status`."""

    def __init__(self, network, folder):
        self.network, self.folder, self.state = network, folder, folder / "state"

    def pid(self, name):
        return self.status()["pids"][name]

    def kill(self, name):
        os.kill(pid := self.pid(name), signal.SIGKILL)
        wait_until(lambda: self.pid(name) != pid)

    @contextmanager
    def leaving_nothing(self, name):
        self.network.host("probe")  # it skips the test if there can be no namespaces
        yield self
        if self.state.exists():
            down(self.state, force=True)
        assert not list(Path("/run/netns").glob(f"{name}.*"))

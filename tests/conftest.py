import os
import sys

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("nf_kit", "network")
sys.setrecursionlimit(20000)
os.environ.setdefault("VIGIL_NO_KVM", "1")  # so that images boot the same way on every machine
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    whole_run = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    os.environ["VIGIL_CACHE"] = os.environ.get("VIGIL_TEST_CACHE") or str(whole_run / "cache")


@pytest.fixture
def network():
    from network import Network  # Scapy is slow to load, and most tests do without it

    with Network() as made:
        yield made


@pytest.fixture
def _no_waiting_for_the_disk(monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)

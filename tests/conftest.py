import os
import sys

import pytest
from hypothesis import HealthCheck, settings

sys.setrecursionlimit(20000)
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
    os.environ["VIGIL_CACHE"] = str(tmp_path_factory.mktemp("cache"))

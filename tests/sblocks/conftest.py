import pytest
from live_kit import NAME, Live


@pytest.fixture
def it(network, tmp_path):
    with Live(network, tmp_path).leaving_nothing(NAME) as made:
        yield made

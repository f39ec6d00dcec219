import pytest

from tests.solana.market.world import World


@pytest.fixture
def world():
    return World()

import pytest

from tests.support.chat import plain_mint, risky_mint, running_tick
from tests.support.chat_fixture import chat_fixture


@pytest.fixture(scope="module")
def chat():
    with running_tick(with_model=True) as chat:
        yield chat


@pytest.fixture(scope="module")
def keyless():
    with running_tick() as chat:
        yield chat


@pytest.fixture(scope="module")
def full():
    """With both families of chains, the markets and a scripted model."""
    config = chat_fixture().config() | {"limits": {"requests_per_minute": 0}}
    with running_tick(config, with_model=True) as chat:
        yield chat


@pytest.fixture(scope="module")
def risky():
    return risky_mint()


@pytest.fixture(scope="module")
def plain():
    return plain_mint()

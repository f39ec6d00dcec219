import pytest

from tests.support.chat import plain_mint, risky_mint, running_tick


@pytest.fixture(scope="session")
def chat():
    with running_tick(with_model=True) as chat:
        yield chat


@pytest.fixture(scope="session")
def keyless():
    with running_tick() as chat:
        yield chat


@pytest.fixture(scope="session")
def risky():
    return risky_mint()


@pytest.fixture(scope="session")
def plain():
    return plain_mint()

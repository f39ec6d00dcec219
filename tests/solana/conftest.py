import pytest

from tests.support.solana import solana_sandbox
from tick.sandbox.solana.engine import new_address


@pytest.fixture
def sandbox():
    return solana_sandbox()


@pytest.fixture
def dev(sandbox):
    return sandbox.fund(new_address())


@pytest.fixture
def buyer():
    return new_address()

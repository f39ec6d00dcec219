import pytest

from tests.support.evm import evm_sandbox


@pytest.fixture
def sandbox():
    return evm_sandbox()

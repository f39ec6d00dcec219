import pytest

from tests.sandbox.solana.plans import HELIUS_FREE_UNPACED, PLAIN_NODE
from tests.support.solana import helius_config, solana_builder, solana_reader, solana_sources


@pytest.fixture
def stage():
    return solana_builder()


@pytest.fixture(params=[HELIUS_FREE_UNPACED, PLAIN_NODE], ids=["helius", "plain node"])
def endpoint(request, sandbox):
    return sandbox.endpoint(request.param)


@pytest.fixture
async def reader(endpoint):
    async with solana_sources(helius_config(endpoint), helius_api_key="key") as sources:
        yield solana_reader(sources)

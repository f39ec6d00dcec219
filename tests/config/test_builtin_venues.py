"""The built-in chains against the makers' own lists of addresses."""

import pytest

from tests.support.environment import local_settings, reference
from tick.chains.evm.venues.venue import venues_of

CHAINS = [chain for chain in local_settings().chains.values() if chain.family == "evm"]


@pytest.mark.parametrize("chain", CHAINS, ids=lambda chain: chain.name)
def test_a_chain_names_all_of_uniswap_and_its_lockers(chain):
    assert {"Uniswap v2", "Uniswap v3", "Uniswap v4"} <= {each.name for each in venues_of(chain)}
    named = {address for entry in chain.venues for _, address in entry}
    assert set(reference("evm-data/uniswap-addresses")[str(chain.chain_id)].values()) <= named
    lockers = reference("evm-data/lp-lockers")["bsc" if chain.name == "bnb" else chain.name]
    for kind, addresses in lockers.items():
        assert all(chain.lockers.kinds[address].startswith(kind) for address in addresses)

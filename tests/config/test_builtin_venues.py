"""The built-in chains against the makers' own lists of addresses."""

import pytest

from tests.support.environment import local_settings, reference
from tick.chains.evm.venues.venue import venues_of
from tick.chains.evm.wallet.known_contracts import known_spenders

CHAINS = [chain for chain in local_settings().chains.values() if chain.family == "evm"]


@pytest.mark.parametrize("chain", CHAINS, ids=lambda chain: chain.name)
def test_a_chain_names_all_of_uniswap_and_its_lockers(chain):
    assert {"Uniswap v2", "Uniswap v3", "Uniswap v4"} <= {each.name for each in venues_of(chain)}
    named = {address for entry in chain.venues for _, address in entry}
    assert set(reference("evm-data/uniswap-addresses")[str(chain.chain_id)].values()) <= named
    lockers = reference("evm-data/lp-lockers")["bsc" if chain.name == "bnb" else chain.name]
    for kind, addresses in lockers.items():
        assert all(chain.lockers.kinds[address].startswith(kind) for address in addresses)


# Universal Router 2.1.2, and 2.2.0 where it is deployed, from @uniswap/universal-router-sdk.
NEWEST_ROUTERS = {
    "robinhood": ["0x204FAca1764B154221e35c0d20aBb3c525710498"],
    "ethereum": [
        "0x23617e59A5925b2A4Bf75d73ff6711cD0b29De85",
        "0xab863E752Bf67D8DCDD929EaAe9Be9dc83Fb3BbB",
    ],
    "base": [
        "0xd6145b2D3F379919E8CdEda7B97e37c4b2Ca9c40",
        "0xbe2257d1aafbe6b73f67a9ac971c2f0b344bb3c5",
    ],
    "arbitrum": ["0x2d01411773c8C24805306E89A41F7855C3c4Fe65"],
    "bnb": ["0xDc264714F68d84CF29BC605589405E78bDBE7C9f"],
}
SWAP_PROXY = "0x02E5be68D46DAc0B524905bfF209cf47EE6dB2a9"


@pytest.mark.parametrize("chain", CHAINS, ids=lambda chain: chain.name)
def test_uniswaps_newest_routers_are_known_spenders(chain):
    for address in (*NEWEST_ROUTERS[chain.name], SWAP_PROXY):
        assert known_spenders(chain)[address.lower()] == "Uniswap"

"""Helpers for tests of pools."""

from decimal import Decimal

from tests.sandbox.evm.artifacts import compiled
from tests.support.evm import value
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.sandbox.evm.client import ETHER
from tick.sandbox.evm.scenarios import BURN_ADDRESS

DEAD = BURN_ADDRESS
DEEP = 50 * ETHER
SUPPLY = 10**9 * ETHER


def minted(sandbox, dev=None):
    """A plain token with no pool. Its deployer has it all."""
    return sandbox.deploy(compiled("Plain.sol", "PlainToken"), "Plain Token", "PLAIN", sender=dev)


def sorted_token(sandbox, other, *, first):
    """Deploy a token that sorts before or after `other`. Pools order assets by address, and the
    arithmetic differs with the order."""
    while ((token := minted(sandbox)) < other) != first:
        pass
    return token


def near(result, key, expected, within="0.01"):
    return abs(value(result, key) / Decimal(expected) - 1) < Decimal(within)


def is_bundle(call):
    """Return whether the call is a multicall."""
    return call["method"] == "eth_call" and call["params"][0]["to"] == ZERO_ADDRESS


def link(pool, chain="sandbox"):
    """Return a link to the pool, since a bare v4 pool id cannot be told from a private key."""
    return f"https://dexscreener.com/{chain}/{pool}"

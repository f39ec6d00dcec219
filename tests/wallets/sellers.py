"""Chains of the seller tests' own, since they move the clock by days."""

import atexit
import re
from contextlib import ExitStack
from functools import cache

from tests.launches.wording import assert_well_formed
from tests.support.environment import program, run_tool
from tick.agent.guard.literals import literal_faults
from tick.sandbox.evm.chain import EvmSandbox
from tick.sandbox.sellers.evm import EvmMarket
from tick.sandbox.sellers.solana import SolanaMarket
from tick.sandbox.solana.chain import SolanaSandbox
from tick.sandbox.solana.plans import PLAIN_NODE

DAY = 86_400
_running = ExitStack()
atexit.register(_running.close)


@cache
def anvil():
    program("node")
    return _running.enter_context(EvmSandbox())


@cache
def solana():
    return _running.enter_context(SolanaSandbox())


@cache
def market_on(family):
    if family in ("solana", "helius"):
        return SolanaMarket(solana()) if family == "solana" else market_on("solana")
    return EvmMarket(anvil(), permit2=family == "permit2")


def evm_entry(family="eip3009", **fields):
    return anvil().config | market_on(family).config | fields


def config_on(family, **fields):
    if family == "helius":
        return {"chains": {"solana": solana().config}}
    if family == "solana":
        return {"chains": {"solana": {"rpc_url": solana().endpoint(PLAIN_NODE).url} | fields}}
    return {"chains": {"sandbox": evm_entry(family, **fields)}}


async def checked(config, tool, arguments, http=None):
    result = await run_tool(config, tool, arguments, http)
    assert_well_formed(result)
    for wording in (result.headline, *result.checks):
        assert not list(literal_faults(re.sub(r"\{[\w.]+\}", "it", wording.template)))
    assert not [f for f in result.figures.values() if list(literal_faults(f.label))]
    return result


async def screened(family, seller, http=None, **fields):
    return await checked(config_on(family, **fields), "check_seller", {"address": seller}, http)


def told(result):
    return " ".join(map(str, (result.headline, *result.notes)))

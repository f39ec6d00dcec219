"""Checks whose requests have to wait, as on Helius's free plan. Time is simulated."""

import asyncio

from tests.sandbox import launches
from tests.support.environment import check_of, local_settings
from tests.support.solana import Node, solana_builder
from tests.support.virtual import distant, in_virtual_time
from tick.tools.toolbox import Toolbox

FREE_PLAN = {"chains": {"solana": {"rpc_url": "http://node.test", "requests_per_second": 10}}}


def ask_twice(count, latency):
    """About that many tokens at once, then about those that were left unfinished."""
    tokens = [launches.organic(solana_builder()) for _ in range(count)]

    async def ask(toolbox, addresses):
        return await asyncio.gather(*(toolbox.run("token_risk", {"address": a}) for a in addresses))

    async def both():
        async with Toolbox(local_settings(FREE_PLAN), distant(Node().handler, latency)) as toolbox:
            first = await ask(toolbox, tokens)
            await asyncio.sleep(2)
            return first, await ask(toolbox, [r.subject.address for r in first if r.unknown_core])

    return in_virtual_time(both())


def test_of_twenty_tokens_every_sale_is_decided_and_a_second_ask_finishes_the_rest():
    first, second = ask_twice(20, 0.05)
    assert {check_of(result, "sell").status for result in first} == {"clear"}
    assert {result.stamp for result in second} == {"LOOKS OK"}


def test_the_price_of_sol_may_take_as_long_as_the_pools():
    (result,), _ = ask_twice(1, 1.3)
    assert check_of(result, "liquidity").status == "clear"

"""Once Helius's credits are spent, Tick reads as it would without a key."""

import pytest

from tests.sandbox import launches
from tests.sandbox.solana.plans import PLAIN_NODE, UNLIMITED
from tests.support.environment import check_of, local_settings
from tests.support.solana import helius_config, solana_builder, solana_reader, solana_sources
from tick.chains.solana.rpc.node import without_helius
from tick.config.settings import load_settings
from tick.domain.unread import Unread
from tick.tools.toolbox import Toolbox

pytestmark = pytest.mark.anyio


def budget(left):
    def take(cost):
        nonlocal left
        if fits := cost <= left:
            left -= cost
        return fits

    return take


async def risk(helius, *others, left=None):
    config = helius_config(helius) | {
        "chains": {"solana": {"rpc_url": [each.url for each in (helius, *others)]}}
    }
    async with Toolbox(local_settings(config)) as toolbox:
        if left is not None:
            toolbox.sources.transport.budgets["solana"] = budget(left)
        return await toolbox.run("token_risk", {"address": launches.organic(solana_builder())})


@pytest.mark.parametrize("left", [0, 5, 14])
async def test_a_spent_budget_leaves_the_other_nodes(sandbox, left):
    other, helius = sandbox.endpoint(PLAIN_NODE), sandbox.endpoint(UNLIMITED)
    result = await risk(helius, other, left=left)
    assert result.stamp == "LOOKS OK"
    assert helius.credits.total() <= left


async def test_without_another_node_the_budget_is_named(sandbox):
    helius = sandbox.endpoint(UNLIMITED)
    result = await risk(helius, left=0)
    assert "budget" in check_of(result, "sell").summary
    assert not helius.requests


async def test_the_wallet_api_is_no_way_around_the_budget(sandbox):
    wallet, endpoint = solana_builder().wallet(), sandbox.endpoint(UNLIMITED)
    async with solana_sources(helius_config(endpoint), helius_api_key="key") as sources:
        sources.transport.budgets["solana"] = budget(0)
        found = await solana_reader(sources).funding([wallet])
    assert isinstance(found[wallet], Unread)
    assert not endpoint.requests


def test_the_built_in_node_stands_in_only_for_helius_and_only_where_built_ins_are_on():
    """Settings alone: nothing is contacted."""
    keyless = load_settings({}, helius_api_key="").chains["solana"]
    spare = without_helius(load_settings({}, helius_api_key="key"))
    assert (spare.rpc_url, spare.requests_per_second) == (keyless.rpc_url, 10)
    own = {"chains": {"solana": {"rpc_url": "http://127.0.0.1:1"}}}
    assert not without_helius(load_settings(own, helius_api_key="key")).rpc_url
    named = {"sources": {"helius": {"url": "http://127.0.0.1:1"}}}
    assert not without_helius(local_settings(named, helius_api_key="key")).rpc_url

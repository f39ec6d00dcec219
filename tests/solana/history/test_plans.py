"""Tick under each provider's limits."""

import asyncio
from dataclasses import replace
from decimal import Decimal

import pytest
from pydantic import TypeAdapter

from tests.sandbox.solana.plans import HELIUS_FREE, HELIUS_PAID, PLAIN_NODE, PUBLIC, UNLIMITED
from tests.support.environment import check_of, local_settings
from tests.support.solana import Node, Provider, solana_reader, solana_sources
from tests.support.virtual import distant, in_virtual_time
from tick.chains.solana.rpc.history import FULL_TRANSACTION
from tick.chains.solana.rpc.node import SolanaNode
from tick.chains.solana.rpc.plan import Credits
from tick.domain.unread import Unread, UnreadableError
from tick.sandbox.solana.engine import new_address
from tick.sources.deadline import now
from tick.sources.limiter import Priority
from tick.sources.scheduler import scheduled
from tick.tools.toolbox import Toolbox

pytestmark = pytest.mark.anyio
ANY = TypeAdapter(object)
HISTORY = "getTransactionsForAddress"


def own_node(endpoint):
    return {"chains": {"solana": {"rpc_url": endpoint.url}}}


def test_a_young_bundled_coin_gets_a_whole_answer_on_the_free_plan(stage):
    dev, sent = stage.wallet(), []
    buyers = [stage.wallet(dev) for _ in range(25)]
    token = stage.launch(dev, "FREE")
    stage.buy(token, [(buyer, Decimal("1.2")) for buyer in buyers])
    stage.wait(100)
    stage.buy(token, [(stage.wallet(), Decimal("0.02")) for _ in range(274)])
    stage.wait(1)

    async def check():
        config = {"sources": {"helius": {"url": "http://node.test", "requests_per_second": 10}}}
        node = distant(Node(lambda *_: sent.append(now())).handler, 0.05)
        async with Toolbox(local_settings(config, helius_api_key="key"), node) as toolbox:
            result = await toolbox.run("token_risk", {"address": token})
            return result, toolbox.sources.client(Credits).spent

    result, spent = in_virtual_time(check())
    assert (result.complete, list(result.unknown_core)) == (True, [])
    assert check_of(result, "bundle").severity == "high"
    assert spent.total() <= 400
    assert min(later - first for first, later in zip(sent, sent[10:], strict=False)) >= 1


@pytest.mark.parametrize("plan", [PLAIN_NODE, replace(UNLIMITED, paid_only=(HISTORY,))])
async def test_a_refusal_is_not_repeated(sandbox, stage, plan):
    endpoint = sandbox.endpoint(plan)
    async with solana_sources(own_node(endpoint)) as sources:
        for wallet in [stage.wallet(), stage.wallet()]:
            assert (await solana_reader(sources).funding([wallet]))[wallet].funder
    assert endpoint.refusals == {HISTORY: 1}


async def test_the_public_endpoints_refusal_is_not_retried(sandbox):
    endpoint = sandbox.endpoint(PUBLIC)
    async with solana_sources(own_node(endpoint)) as sources:
        for _ in range(2):
            with pytest.raises(UnreadableError) as raised:
                await sources.client(SolanaNode).call("getTokenLargestAccounts", [], ANY)
    assert endpoint.requests.total() == 1
    assert "HELIUS_API_KEY" in raised.value.unread.remedy


async def test_a_plan_without_credits_is_asked_once(sandbox):
    endpoint = sandbox.endpoint(replace(HELIUS_PAID, credits=0))
    async with solana_sources(own_node(endpoint)) as sources:
        for wallet in (new_address(), new_address()):
            unread = (await solana_reader(sources).funding([wallet]))[wallet]
            assert isinstance(unread, Unread)
            assert "no credits left" in unread.cause
    assert endpoint.requests.total() == 1


async def test_an_operators_url_that_turns_out_to_have_a_rate(sandbox):
    async with solana_sources(own_node(sandbox.endpoint(HELIUS_FREE))) as sources:
        node = sources.client(SolanaNode)
        slots = await asyncio.gather(*(node.call("getSlot", [], ANY) for _ in range(16)))
    assert slots == [sandbox.clock.slot] * 16


def test_das_keeps_to_its_lower_rate():
    sent, config = [], {"rpc_url": "http://node.test", "requests_per_second": 10}
    fake = Node(lambda *_: sent.append(now()))

    async def ask_three():
        async with solana_sources({"chains": {"solana": config}}, fake) as sources:
            node, params = sources.client(SolanaNode), {"owner": new_address()}
            await asyncio.gather(*(node.call("getTokenAccounts", params, ANY) for _ in range(3)))

    in_virtual_time(ask_three())
    assert [int(time) for time in sent] == [0, 0, 1]


def test_a_verdicts_read_goes_ahead_of_queued_history():
    fake, config = Node(), {"rpc_url": "http://node.test", "requests_per_second": 10}

    async def ask():
        async with solana_sources({"chains": {"solana": config}}, fake) as sources:
            node = sources.client(SolanaNode)
            calls = (node.call("getSlot", [], ANY, priority=Priority.BULK) for _ in range(50))
            bulk = list(map(asyncio.create_task, calls))
            await bulk[0]
            await node.call("getEpochInfo", [], ANY)
            for task in bulk:
                task.cancel()

    in_virtual_time(ask())
    assert [call["method"] for call in fake.calls].index("getEpochInfo") <= 11


async def test_credits_are_counted_as_helius_does_and_taken_from_the_budget(sandbox, stage):
    dev, endpoint, taken = stage.wallet(), sandbox.endpoint(HELIUS_PAID), []
    stage.buy(stage.launch(dev, "PAY"), [(dev, Decimal("0.01"))] * 110)
    async with solana_sources(own_node(endpoint)) as sources:
        sources.transport.budgets["solana"] = lambda cost: taken.append(cost) or True
        await solana_reader(sources).funding([dev])
        await solana_reader(sources).launches_by(dev)
        spent = sources.client(Credits).spent
    assert spent == endpoint.credits == {HISTORY: 30, "getSignaturesForAddress": 1}
    assert sum(taken) == 31


def test_the_public_endpoints_headers_are_obeyed_even_for_what_others_have_used():
    public, signature = Provider(PUBLIC, 0.05), "1" * 64
    config = {"chains": {"solana": {"rpc_url": "http://node.test", "batch_size": 10}}}

    async def process(count):
        async with solana_sources(config, public) as sources:
            node = sources.client(SolanaNode)
            with scheduled(deadline=now() + 8):
                await node.call("getTransaction", [signature, FULL_TRANSACTION], ANY)
                calls = (
                    node.call("getTransaction", [signature, FULL_TRANSACTION], ANY)
                    for _ in range(count)
                )
                answers = await asyncio.gather(*calls, return_exceptions=True)
        return answers.count(None)

    async def one_after_another():
        return await process(3), await process(20), now() < 1

    assert in_virtual_time(one_after_another()) == (3, 5, True)
    assert (public.endpoint.refusals, public.http_requests) == ({}, 4)

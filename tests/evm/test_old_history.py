"""Logs and receipts from before the edge of a public node's history, with each kind of key."""

import asyncio

import httpx
import pytest

from tests.sandbox.evm.blockscout import FREE, KEY, PAID
from tests.sandbox.evm.chain import EvmSandbox
from tests.sandbox.evm.profiles import ETHEREUM, ROBINHOOD
from tests.support.environment import local_settings
from tests.support.virtual import in_virtual_time
from tick.chains.evm.rpc.logs.query import LogQuery, is_limit
from tick.chains.evm.rpc.logs.reader import log_reader
from tick.chains.evm.rpc.records import EvmRecords
from tick.domain.unread import UnreadableError
from tick.sandbox.evm.chain import DOLLAR
from tick.sources.base import Sources
from tick.sources.transient_failures import tracking_failures
from tick.sources.transport import Transport

OWNER = "0x" + "ab" * 20
TO_OWNER = [None, None, int(OWNER, 16).to_bytes(32)]
DAY = 86_400


@pytest.fixture(scope="module")
def box():
    with EvmSandbox() as box:
        box.payments = []
        for age in (30 * DAY, 60):
            sent = box.send(box.stablecoin, "transfer(address,uint256)", OWNER, DOLLAR)
            box.payments.append(sent["transactionHash"])
            box.wait(age)
        yield box


def run(box, profile, plan, work, chain_id=31337):
    """`work(sources, chain, blocks)`, with the stand-in for Blockscout and whether it failed."""
    endpoint = box.endpoint(profile, 0.1)
    index = box.blockscout(plan or FREE, endpoint, 0.1)
    config = {
        "chains": {"own": {"chain_id": chain_id, "rpc_url": endpoint.url}},
        "sources": {"blockscout": index.config},
    }
    settings = local_settings(config, blockscout_api_key=KEY if plan else "")

    async def working():
        sources = Sources(settings, Transport(httpx.ASGITransport(box.app)))
        with tracking_failures() as setbacks:
            result = await work(sources, settings.chains["own"], range(endpoint.blocks.head + 1))
        return result, index, bool(setbacks)

    return in_virtual_time(working())


@pytest.mark.parametrize("profile", [ETHEREUM, ROBINHOOD])
@pytest.mark.parametrize("named", [0, 1, 12])
def test_a_key_gives_all_the_logs_whatever_the_node_refuses(box, profile, named):
    emitters = [box.stablecoin, *(f"0x{number:040x}" for number in range(11))][:named]

    def read(sources, chain, blocks):
        return log_reader(sources, chain).read(LogQuery(emitters, TO_OWNER), blocks)

    scan, _, failed = run(box, profile, FREE, read)
    assert ([log.transaction for log in scan.logs], scan.unread) == (box.payments, ())
    assert not failed


@pytest.mark.parametrize(
    ("chain_id", "plan", "remedy"),
    [
        (1, None, "BLOCKSCOUT_API_KEY, which is free"),
        (8453, None, "paid plan"),
        (8453, FREE, "paid plan"),
        (56, None, "personal token"),
        (56, PAID, "personal token"),
    ],
)
def test_what_is_out_of_reach_names_the_key_or_plan_that_would_read_it(box, chain_id, plan, remedy):
    async def read(sources, chain, blocks):
        scan = await log_reader(sources, chain).read(LogQuery(box.stablecoin, TO_OWNER), blocks)
        with pytest.raises(UnreadableError) as raised:
            await EvmRecords(chain, sources).receipt(box.payments[0])
        return scan, raised.value

    (scan, error), index, failed = run(box, ETHEREUM, plan, read, chain_id)
    assert [log.transaction for log in scan.logs] == box.payments[1:]
    assert (is_limit(scan.cause), error.lasting, failed) == (True, True, False)
    for unread in (scan.cause, error.unread):
        assert remedy in unread.remedy
        assert "again" not in unread.remedy
    assert len(index.requests) == (plan is FREE)


def test_a_personal_token_is_not_offered_for_a_query_without_an_address(box):
    def read(sources, chain, blocks):
        return log_reader(sources, chain).read(LogQuery(None, TO_OWNER), blocks)

    scan, _, _ = run(box, ETHEREUM, None, read, 56)
    assert scan.cause.remedy == "The operator can set rpc_url to a node without that limit."


@pytest.mark.parametrize(("chain_id", "plan"), [(1, FREE), (8453, PAID)])
def test_a_key_gives_old_receipts_and_transactions(box, chain_id, plan):
    async def read(sources, chain, _):
        records = EvmRecords(chain, sources)
        return await records.receipt(box.payments[0]), await records.transaction(box.payments[0])

    (receipt, transaction), _, failed = run(box, ETHEREUM, plan, read, chain_id)
    assert (receipt.logs[0].address, transaction.to, failed) == (*[box.stablecoin] * 2, False)


@pytest.mark.parametrize(("chain_id", "requests"), [(1, 2), (8453, 1)])
def test_receipts_share_batches_and_a_refusal_of_the_plan(box, chain_id, requests):
    async def read(sources, chain, _):
        reads = (EvmRecords(chain, sources).receipt(box.payments[0]) for _ in range(10))
        return await asyncio.gather(*reads, return_exceptions=True)

    receipts, index, _ = run(box, ETHEREUM, FREE, read, chain_id)
    assert {isinstance(each, UnreadableError) for each in receipts} == {chain_id == 8453}
    assert len(index.requests) == requests

"""Reads the code that a wallet runs under EIP-7702, and tests whether it sweeps incoming coin."""

import asyncio

from tick.chains.evm.rpc.calls import IMPLEMENTATION_SLOT, Call, Override, SimulatedBlock
from tick.chains.evm.simulation.fresh_wallets import fresh_wallet
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.wallet.known_contracts import maker_of
from tick.domain.exposure import Delegation
from tick.domain.unread import Unread, UnreadableError

# Coinbase's delegate runs whatever code the wallet's EIP-1967 slot names.
_PROXY = "0x7702cb554e6bfb442cb743a7df23154544a7176c"
# This code pays its call's value to the address in its call data, then returns whether that
# succeeded and the address's balance. It lets a node without eth_simulateV1 run the test.
_PAYER = bytes.fromhex("6000600060006000346000355af16000526000353160205260406000f3")
# A sweeper may wait for a worthwhile sum, or take only what is meant for gas.
_TEST_AMOUNTS = (10**15, 100 * 10**18)


async def read_delegation(snapshot: Snapshot, wallet: str) -> Delegation | None:
    """`wallet` must not be a contract, so that any code it has is a pointer to its delegate."""
    code = await snapshot.code(wallet)
    if not code:
        return None
    target = "0x" + code[3:].hex()
    if target == _PROXY and (
        behind := await snapshot.storage(wallet, IMPLEMENTATION_SLOT) % 2**160
    ):
        target = f"0x{behind:040x}"
    deployed, sweeps = await asyncio.gather(snapshot.code(target), _sweeps(snapshot, wallet))
    return Delegation(snapshot.source, target, maker_of(target) if deployed else None, sweeps)


async def _sweeps(snapshot: Snapshot, wallet: str) -> bool | Unread:
    payer = fresh_wallet()
    overrides = {payer: Override(code=_PAYER)}
    calls = [
        Call(payer, int(wallet, 16).to_bytes(32), fresh_wallet(), amount)
        for amount in _TEST_AMOUNTS
    ]
    try:
        before, outcomes = await asyncio.gather(
            snapshot.node.balance(wallet, snapshot.block),
            asyncio.gather(*(snapshot.transact(SimulatedBlock([c], 0, overrides)) for c in calls)),
        )
    except UnreadableError as error:
        return error.unread
    if any(len(outcome.data) != 64 for outcome in outcomes):
        return Unread("a payment to the wallet could not be simulated", "Send it nothing yet.")
    return any(
        any(outcome.data[:32]) and int.from_bytes(outcome.data[32:]) < before + amount
        for outcome, amount in zip(outcomes, _TEST_AMOUNTS, strict=True)
    )

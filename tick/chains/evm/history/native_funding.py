"""Finds a wallet's first payment in the native coin, from old state or from Blockscout."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from async_lru import alru_cache

from tick.chains.evm.history.client import NO_OLD_STATE, HistoryClient, first_block, result_at
from tick.chains.evm.rpc.blockscout import UNKNOWN_STATUS, whole_list
from tick.chains.evm.rpc.calls import Call, Override
from tick.chains.evm.rpc.node import EvmNode
from tick.chains.evm.rpc.records import FullBlock, Transaction
from tick.domain.quote import NATIVE
from tick.domain.unread import UnreadableError

# Bytecode that returns the balance of each address in its calldata.
_BALANCES_CODE = bytes.fromhex(
    "6000"  # The stack holds the offset.
    "5b 80 35 31 81 52"  # 0x02: write the balance of the word at the offset.
    "6020 01 36 81 10 6002 57"  # Advance, and repeat while there are words.
    "6000 f3"
)
_BALANCES_ADDRESS = "0x" + "ba1a" * 10
_WORD = 32

# About a dollar of ether. Smaller amounts are what strangers send to poison a wallet's history.
COIN_DUST = 5 * 10**14


class Payment(NamedTuple):
    """A wallet's first incoming payment, before its payer has been classified."""

    block: int
    position: int
    """The transaction's index in its block."""
    transaction: str
    time: int | None
    payer: str
    asset: str
    amount: int


class OldBalances:
    """Reads many wallets' balances at an old block in one call, for nodes that limit requests."""

    def __init__(self, node: EvmNode, wallets: Collection[str], kept: range) -> None:
        """`kept` are the blocks whose state the node has."""
        self._node, self._wallets, self._kept = node, list(wallets), kept
        self._funded = alru_cache(maxsize=None)(self._read)

    async def has_coin(self, wallet: str, block: int) -> bool:
        if block < self._kept.start or (funded := await self._funded(block)) is None:
            raise UnreadableError.of(NO_OLD_STATE)
        return wallet in funded

    async def _read(self, block: int) -> set[str] | None:
        data = b"".join(int(wallet, 16).to_bytes(_WORD) for wallet in self._wallets)
        outcome = await self._node.call(
            Call(_BALANCES_ADDRESS, data), block, {_BALANCES_ADDRESS: Override(code=_BALANCES_CODE)}
        )
        if len(outcome.data) != len(data):
            return None
        balances = (outcome.data[at : at + _WORD] for at in range(0, len(data), _WORD))
        held = zip(self._wallets, map(int.from_bytes, balances), strict=True)
        return {wallet for wallet, balance in held if balance >= COIN_DUST}


async def payment_by_balance(
    client: HistoryClient,
    wallet: str,
    kept: range,
    probes: int,
    balances: OldBalances,
    *,
    small_blocks: bool,
) -> Payment | None:
    """Search by balance alone, which takes one call per block for all wallets together.

    Returns None unless the coin arrived in a wallet with nonce zero. Only such a wallet cannot have
    had a balance earlier and spent it.
    """
    has_coin = partial(balances.has_coin, wallet)
    ends = (kept[-1], *filter(None, [kept.start]))
    now, *at_start = await asyncio.gather(*(result_at(has_coin, block) for block in ends))
    if any(at_start):
        raise UnreadableError.of(NO_OLD_STATE)
    if not now or not (number := await first_block(has_coin, kept[-1], probes)):
        return None
    block, balance, nonce = await asyncio.gather(
        client.block(number, alone=not small_blocks),
        client.state.balance(wallet, number),
        client.state.nonce(wallet, number - 1),
    )
    return None if nonce else await _payment_in(client, wallet, block, balance)


async def payment_by_state(
    client: HistoryClient, wallet: str, kept: range, probes: int
) -> Payment | None:
    """Search by balance and nonce. `kept` are the blocks whose state the node has."""
    head = kept[-1]
    is_used = client.unless_refused(partial(_is_used, client, wallet), head)
    if kept.start and await result_at(is_used, kept.start):
        raise UnreadableError.of(NO_OLD_STATE)
    used, number = await asyncio.gather(is_used(head), first_block(is_used, head, probes))
    # A genesis allocation has no payer.
    if not used or number == 0:
        return None
    if number is None:
        raise UnreadableError.of(NO_OLD_STATE)
    block, balance = await asyncio.gather(
        client.block(number), client.state.balance(wallet, number)
    )
    return await _payment_in(client, wallet, block, balance)


async def _payment_in(
    client: HistoryClient, wallet: str, block: FullBlock, balance: int
) -> Payment | None:
    """Find the payment in `block`. `balance` is the wallet's balance after that block."""
    named = bytes.fromhex(wallet[2:])
    paying = [each for each in block.transactions if each.value and each.sender != wallet]
    direct = (each for each in paying if each.to == wallet and each.value >= COIN_DUST)
    # Internal transfers leave no log. The funder is who paid a contract and named the wallet.
    through = (each for each in paying if named in each.input and each.value >= COIN_DUST)
    if not (paid := next(direct, None) or next(through, None)):
        return await _traced_payment(client, wallet, block)
    amount = paid.value if paid.to == wallet else min(paid.value, max(balance, COIN_DUST))
    place = block.number, paid.position, paid.hash, block.timestamp
    return Payment(*place, paid.sender, NATIVE, amount)


async def _traced_payment(client: HistoryClient, wallet: str, block: FullBlock) -> Payment | None:
    """Find the payment in the block's traces. A validator's withdrawal, for one, gives None."""
    traces = None
    # Blockscout gives the same answer more cheaply.
    if not client.index.available:
        with suppress(UnreadableError):
            traces = await client.traces(block.number)
    if traces is None or len(traces) != len(block.transactions):
        raise UnreadableError(
            "a plain RPC node does not show who first paid a wallet, as when a contract did",
            "Check it elsewhere.",
        )
    for outer, trace in zip(block.transactions, traces, strict=True):
        for call in trace.payments():
            if call.to == wallet != call.sender and call.value >= COIN_DUST:
                payer = _payer(outer, call.sender, wallet, call.value)
                place = block.number, outer.position, outer.hash, block.timestamp
                return Payment(*place, payer, NATIVE, call.value)
    return None


def _payer(outer: Transaction, contract: str, wallet: str, amount: int) -> str:
    """Return who paid. A contract that only forwarded the sender's coin is not the payer."""
    return outer.sender if outer.value >= amount and outer.sender != wallet else contract


async def _is_used(client: HistoryClient, wallet: str, block: int) -> bool:
    """Return whether the wallet has coin or a nonce, since a balance can go back to zero."""
    balance, nonce = await asyncio.gather(
        client.state.balance(wallet, block), client.state.nonce(wallet, block)
    )
    return balance >= COIN_DUST or nonce > 0


async def payment_by_index(client: HistoryClient, wallet: str) -> Payment | None:
    """Ask Blockscout. This takes one request if the wallet was paid directly before it acted."""
    page = await client.index.transactions(wallet, oldest_first=True)
    mined = [each for each in page.items if each.block_number is not None]
    places = [(each.block_number or 0, each.position or 0) for each in mined]
    if places != sorted(places):
        raise UnreadableError(
            "Blockscout did not list the oldest transactions first", "Check it elsewhere."
        )
    direct, has_acted = None, False
    for each, place in zip(mined, places, strict=True):
        if each.sender.hash == wallet:
            has_acted = True
        elif each.may_have_paid:
            raise UnreadableError.of(UNKNOWN_STATUS)
        elif each.status == "ok" and each.value >= COIN_DUST:
            direct = Payment(*place, each.hash, each.time, each.sender.hash, NATIVE, each.value)
            break
    if direct and not has_acted:
        return direct
    if first := min(filter(None, [direct, await _internal_payment(client, wallet)]), default=None):
        return first
    if has_acted or page.next_page_params:
        raise UnreadableError(
            "Blockscout does not show where this wallet's first coin came from",
            "Check it elsewhere.",
        )
    return None


async def _internal_payment(client: HistoryClient, wallet: str) -> Payment | None:
    received = await whole_list(partial(client.index.internal_transfers, wallet, "to"))
    paid = [each for each in received if each.success and each.value >= COIN_DUST]
    if not paid:
        return None
    first = min(paid, key=lambda each: (each.block_number, each.transaction_index))
    outer = await client.records.transaction(first.transaction_hash)
    return Payment(
        first.block_number or 0,
        first.transaction_index,
        first.transaction_hash,
        first.time,
        _payer(outer, first.sender.hash, wallet, first.value),
        NATIVE,
        first.value,
    )

"""Finds the transaction that made a token: by Blockscout, its first mint, or old state."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from tick.chains.evm.history.client import HistoryClient
from tick.chains.evm.history.created import created_address
from tick.chains.evm.history.moves import Move, minted
from tick.chains.evm.history.search import Test, answer, first_block
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.rpc.logs import LogQuery
from tick.chains.evm.rpc.records import Receipt
from tick.domain.unread import UnreadableError

_PROBES = 16


async def indexed_creation(past: HistoryClient, token: str) -> Receipt | None:
    if not past.index.available or not (transaction := await past.index.creation(token)):
        return None
    with suppress(UnreadableError):
        return await past.records.receipt(transaction)
    indexed = await past.index.transaction(transaction)
    if indexed.block_number is None:
        return None
    return Receipt.model_construct(
        transaction_hash=transaction,
        block_number=indexed.block_number,
        sender=indexed.sender.hash,
        to=indexed.to.hash if indexed.to else None,
        logs=[],
    )


async def creation_at_first_move(
    past: HistoryClient, moves: Sequence[Move], supply: int, head: int, *, all_read: bool
) -> Receipt | None:
    """None unless the earliest of these moves can be shown to be the launch."""
    if not moves:
        return None
    first = moves[0]
    # The launch needs the time next, and it comes in the same batch.
    timing = [] if first.time else [past.time(first.block)]
    receipt, _ = await asyncio.gather(
        past.records.receipt(first.transaction), asyncio.gather(*timing)
    )
    if receipt.contract_address == first.token:
        return receipt
    existed = await answer(_exists(past, first.token, head), first.block - 1)
    if existed is not None:
        return None if existed else receipt
    # A factory, on a node without old state. The mints must then account for the supply.
    mints = moves if all_read else (m for m in moves if m.transaction == first.transaction)
    return receipt if first.sender == ZERO_ADDRESS and minted(mints) >= supply else None


async def searched_creation(
    past: HistoryClient, token: str, head: int, seen: int
) -> Receipt | None:
    """`seen` is a block in which the token is known to exist."""
    number = await first_block(_exists(past, token, head), seen, _PROBES)
    if number is None:
        return None
    block, scan = await asyncio.gather(
        past.records.block(number), past.logs.read(LogQuery(token), range(number, number + 1))
    )
    direct = (
        transaction.hash
        for transaction in block.transactions
        if not transaction.to and created_address(transaction.sender, transaction.nonce) == token
    )
    transaction = next(direct, scan.logs[0].transaction if scan.logs else None)
    return await past.records.receipt(transaction) if transaction else None


def _exists(past: HistoryClient, token: str, head: int) -> Test:
    async def has_code(block: int) -> bool:
        return bool(await past.state.code(token, block))

    return past.unless_refused(has_code, head)

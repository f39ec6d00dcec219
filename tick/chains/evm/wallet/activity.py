"""Reads an EVM wallet's transactions, from Blockscout where there is a key or else the node."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from functools import partial

from tick.chains.evm.history.client import HistoryClient, block_times
from tick.chains.evm.history.transfer_logs import transfer_query
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.rpc.logs.query import LogBudget
from tick.chains.evm.rpc.records import Transaction
from tick.chains.evm.wallet.approval_logs import approval_transactions
from tick.chains.evm.wallet.coin_search import CoinSearch, Hints
from tick.chains.evm.wallet.context import WalletContext
from tick.chains.evm.wallet.entries import Cut, Entries, entries_in, leg_of
from tick.chains.evm.wallet.held_tokens import incoming_transfers
from tick.chains.evm.wallet.indexed import IndexedPast
from tick.chains.evm.wallet.token_logs import logged_transfers, outgoing_transfers
from tick.chains.evm.wallet.wallet_transactions import Draft
from tick.domain.activity import TOO_ACTIVE, Activity, Gap, TransferKind, WalletTransfer
from tick.domain.quote import NATIVE
from tick.domain.unread import TIMED_OUT
from tick.sources import deadline as clock
from tick.sources.deadline import read_each, read_in_time

MOST_RECEIPTS = 1_000
_MOST_SENDERS, _FEW_RECORDS = 200, 5
_AT_ONCE = 100
# Of the time, for listing the transfers. The rest is for finding out who signed them.
_LISTING_SHARE = 0.65

_LATEST_REQUESTS, _LATEST_CALLS, _LATEST_LOGS = 20, 25, 2_000


async def read_activity(context: WalletContext, seconds: int | None, end: float) -> Activity:
    past, snapshot, wallet = context.past, context.snapshot, context.address
    now = snapshot.head.block.timestamp
    since = max(0, now - seconds) if seconds else 0
    blocks = context.blocks[await _block_before(past, snapshot.block, since) :]
    listed_by = clock.now() + (end - clock.now()) * _LISTING_SHARE
    hints = partial(_logged_blocks, context) if blocks == context.blocks else None
    code, tokens, coin = await asyncio.gather(
        snapshot.code(wallet),
        _token_transfers(context, blocks, listed_by),
        coin_transfers(context, blocks, listed_by, hints),
    )
    drafts = _drafts(wallet, tokens, coin, since)
    approvals = [] if code else await _approval_drafts(context, tokens, coin, drafts, end)
    timed = {draft.block: draft.time for draft in (*drafts, *approvals)}
    unsigned, records, times, cut_times = await asyncio.gather(
        _sign_outflows(context, drafts, coin.unread_to, bool(code), end),
        _read_transactions(context, [*drafts, *approvals], coin, end),
        block_times(past.records, timed),
        _times_of(past, {cut.block for cut in (*tokens.cuts, *coin.cuts)} - {snapshot.block}),
    )
    times |= cut_times | {snapshot.block: now}
    nonces = _add_senders(wallet, [*drafts, *approvals], records, coin.unread_to)
    cuts = [*tokens.cuts, *(coin.cuts if code else _narrowed(coin, nonces)), *unsigned]
    if code:
        # Code can pay out with no nonce to show for it.
        cuts += [cut._replace(kind=TransferKind.COIN) for cut in coin.cuts]
    drafts += (draft for draft in approvals if draft.transfers)
    transactions = [
        draft.build(wallet, context.chain.wrapped_native, times[draft.block])
        for draft in sorted(drafts, key=lambda draft: (draft.block, draft.position))
        if times[draft.block] >= since and (draft.signer or not draft.takes_out)
    ]
    gaps = [Gap(c.kind, times[c.block], c.unread) for c in cuts if times[c.block] >= since]
    moving = [tx for tx in transactions if tx.transfers]
    return Activity(wallet, snapshot.source, now, since, moving, gaps, runs_code=bool(code))


async def _times_of(past: HistoryClient, blocks: set[int]) -> dict[int, int]:
    return dict(zip(blocks, await asyncio.gather(*map(past.records.time, blocks)), strict=True))


async def _block_before(past: HistoryClient, head: int, since: int) -> int:
    """In one round trip, and at most twice as far back as need be."""
    blocks = [head - 2**power for power in range(head.bit_length() if since else 0)]
    times, _ = await read_in_time(past.records.time, blocks, float("inf"), _AT_ONCE)
    return next((block for block, time in zip(blocks, times, strict=False) if time < since), 0)


async def _token_transfers(context: WalletContext, blocks: range, end: float) -> Entries:
    """The index reaches old blocks, and a generous node gives far more transfers at a time."""
    reads = [logged_transfers(context, blocks, end)]
    if context.past.index.available:
        reads.append(IndexedPast(context.past.index, context.address, blocks, end).tokens())
    tasks = [asyncio.ensure_future(read) for read in reads]
    try:
        for task in asyncio.as_completed(tasks):
            if not (entries := await task).cuts:
                return entries
        return min((task.result() for task in tasks), key=lambda entries: entries.shortfall)
    finally:
        for task in tasks:
            task.cancel()


async def coin_transfers(
    context: WalletContext, blocks: range, end: float, hints: Hints | None = None
) -> Entries:
    """The search costs the node far more, so it runs only where the index is of no use."""
    search = CoinSearch(context, blocks, end, hints)
    if not context.past.index.available:
        return await search.read()
    index = IndexedPast(context.past.index, context.address, blocks, end)
    indexed = await index.coin(bool(await context.snapshot.code(context.address)))
    if all(cut.unread == TOO_ACTIVE for cut in indexed.cuts):
        return indexed
    return min(indexed, await search.read(), key=lambda each: each.shortfall)


async def _logged_blocks(context: WalletContext, end: float) -> set[int]:
    """Those of the token transfers and approvals that a check of the wallet reads anyway."""
    received, sent, approvals = await asyncio.gather(
        context.shared(incoming_transfers, end),
        context.shared(outgoing_transfers, end),
        approval_transactions(context, end),
    )
    return {log.block for log in (*received.logs, *sent.logs, *approvals)}


def _drafts(wallet: str, tokens: Entries, coin: Entries, since: int) -> list[Draft]:
    """Newest first. A receipt has all the transfers that a cut scan may lack."""
    received = entries_in(wallet, coin.logs)
    whole = {entry.transaction for entry in received}
    scanned = (entry for entry in tokens.entries if entry.transaction not in whole)
    drafts: dict[tuple[int, str], Draft] = {}
    for block, position, transaction, time, transfer in (*coin.entries, *received, *scanned):
        if not time or time >= since:
            if (block, transaction) not in drafts:
                signer = coin.senders.get(transaction)
                drafts[block, transaction] = Draft(transaction, block, position, time, [], signer)
            drafts[block, transaction].transfers.append(transfer)
    return sorted(drafts.values(), key=lambda draft: (draft.block, draft.position))[::-1]


async def _approval_drafts(
    context: WalletContext, tokens: Entries, coin: Entries, drafts: Sequence[Draft], end: float
) -> list[Draft]:
    """Transactions that only approved. They are sought where they can complete the count of the
    wallet's transactions, and nothing but the coin keeps its outflows from being known."""
    if (
        not coin.nonce
        or not coin.cuts
        or any(cut.kind & TransferKind.TOKENS_OUT for cut in tokens.cuts)
    ):
        return []
    seen = {draft.transaction for draft in drafts}
    logs = await approval_transactions(context, (clock.now() + end) / 2)
    return [
        Draft(log.transaction, log.block, log.position, log.time)
        for log in reversed(logs)
        if log.transaction not in seen and log.block <= coin.unread_to
    ]


async def _sign_outflows(
    context: WalletContext, drafts: Sequence[Draft], coin_unread_to: int, has_code: bool, end: float
) -> list[Cut]:
    wallet = context.address
    outflows = [draft for draft in drafts if draft.takes_out and draft.signer != wallet]
    # Forged outflows must not use up the receipts that real ones need.
    money = {NATIVE, *context.chain.quote_assets}
    outflows.sort(
        key=lambda draft: money.isdisjoint(
            transfer.asset for transfer in draft.transfers if transfer.amount
        )
    )
    # With the coin unread, only its receipt shows that a token left in a sale.
    sales = [
        draft
        for draft in drafts
        if draft.signer == wallet and draft.takes_out and draft.transfers[-1].asset != NATIVE
    ]
    sales = _worth_reading(context, sales, coin_unread_to)
    asked = [draft.transaction for draft in outflows + sales][:MOST_RECEIPTS]
    receipts, cause = await read_each(context.receipt, asked, end, _AT_ONCE)
    for draft in outflows + sales:
        if receipt := receipts.get(draft.transaction):
            draft.learn(wallet, receipt)
    missing = [draft for draft in outflows if draft.transaction not in receipts]
    for draft in missing:
        draft.signer = None
    unread = context.past.index.offered_for(cause) if cause and cause != TIMED_OUT else TOO_ACTIVE
    kind = TransferKind.OUT if has_code else TransferKind.TOKENS_OUT
    return [Cut(kind, max(draft.block for draft in missing), unread)] if missing else []


async def _read_transactions(
    context: WalletContext, drafts: Sequence[Draft], coin: Entries, end: float
) -> dict[str, Transaction]:
    """Those of inflows, for their senders, and those in whose blocks the coin was not read."""
    wanted = [
        draft
        for draft in sorted(drafts, key=lambda draft: -draft.block)
        if draft.transaction
        and draft.transaction not in coin.senders
        and (not draft.takes_out or draft.block <= coin.unread_to)
    ]
    asked = [draft.transaction for draft in _worth_reading(context, wanted, coin.unread_to)]
    return (await read_each(context.transaction, asked[:_MOST_SENDERS], end, _AT_ONCE))[0]


def _worth_reading(context: WalletContext, drafts: list[Draft], coin_unread_to: int) -> list[Draft]:
    """Of records that only add detail where the coin was read. Those that the node has dropped
    come from Blockscout, a few to a request, so then only the newest are asked for."""
    if not context.past.logs.drops_history:
        return drafts
    return [
        draft
        for place, draft in enumerate(drafts)
        if place < _FEW_RECORDS or draft.block <= coin_unread_to
    ]


def _add_senders(
    wallet: str, drafts: Sequence[Draft], records: Mapping[str, Transaction], unread_to: int
) -> dict[int, int]:
    """Up to block `unread_to`, this also adds the coin that each transaction carried, and gives
    the blocks of the wallet's own transactions by nonce."""
    nonces: dict[int, int] = {}
    for draft in drafts:
        if sent := records.get(draft.transaction):
            if not draft.takes_out or sent.sender == wallet:
                draft.signer = draft.signer or sent.sender
            if draft.block <= unread_to:
                paid = leg_of(wallet, NATIVE, sent.sender, sent.to or ZERO_ADDRESS, sent.value)
                draft.transfers += [paid] if paid and paid.amount else []
                nonces |= {sent.nonce: draft.block} if sent.sender == wallet else {}
    return nonces


def _narrowed(coin: Entries, nonces: Mapping[int, int]) -> Sequence[Cut]:
    """A wallet without code pays coin only in its own transactions. So what it paid is known for
    as far back as those that were seen have every nonce."""
    if not coin.cuts or not coin.nonce or coin.nonce - 1 not in nonces:
        return coin.cuts
    [cut], oldest = coin.cuts, coin.nonce - 1
    while oldest - 1 in nonces:
        oldest -= 1
    earlier = [cut._replace(block=nonces[oldest])] if oldest else []
    return [cut._replace(kind=TransferKind.COIN_IN), *earlier]


async def latest_transfers(
    context: WalletContext, assets: Collection[str], end: float
) -> list[WalletTransfer]:
    """A party's latest transfers of these assets, with all the outgoing ones among them."""

    async def of_tokens() -> Entries:
        if not (tokens := set(assets) - {NATIVE}):
            return Entries()
        budget = LogBudget(_LATEST_REQUESTS, end - clock.now(), _LATEST_LOGS, _LATEST_CALLS)
        query = transfer_query(tokens, senders=[context.address])
        scan = await context.past.logs.read(query, context.blocks, budget)
        return Entries(entries_in(context.address, [*scan.logs, *scan.partial]))

    async def of_coin() -> Entries:
        return await coin_transfers(context, context.blocks, end) if NATIVE in assets else Entries()

    reads = await asyncio.gather(of_tokens(), of_coin())
    return [entry.transfer for read in reads for entry in read.entries]

"""An EVM wallet's activity: from Blockscout where there is a key, and else from the node."""

import asyncio
from collections.abc import Awaitable, Sequence

from tick.chains.evm.history.block_times import block_times
from tick.chains.evm.history.past import Past, past_of
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.wallet.coin_search import CoinSearch
from tick.chains.evm.wallet.deals import Draft
from tick.chains.evm.wallet.entries import Cut, Entries, leg_of
from tick.chains.evm.wallet.indexed import IndexedPast
from tick.chains.evm.wallet.token_logs import logged_transfers
from tick.chains.in_time import read_in_time
from tick.config.chain import Chain
from tick.domain.activity import TOO_ACTIVE, Activity, Gap, Part
from tick.domain.quote import NATIVE
from tick.domain.unread import TIMED_OUT
from tick.sources import clock
from tick.sources.hub import Sources

MOST_RECEIPTS = 1_000
_MOST_SENDERS = 200
_AT_ONCE = 100
# Of the time, for listing the transfers. The rest is for finding out who signed them.
_LISTING_SHARE = 0.65


async def read_evm_activity(
    chain: Chain, sources: Sources, wallet: str, seconds: int | None, end: float
) -> Activity:
    past = past_of(sources, chain)
    head, code = await asyncio.gather(past.state.head(), past.state.code(wallet, "latest"))
    now = head.block.timestamp
    since = max(0, now - seconds) if seconds else 0
    blocks = range(await _block_before(past, head.block.number, since), head.block.number + 1)
    listed_by = clock.now() + (end - clock.now()) * _LISTING_SHARE
    logged = logged_transfers(past, wallet, blocks, listed_by)
    search = CoinSearch(past, wallet, blocks, listed_by)
    if past.index.available:
        index = IndexedPast(past.index, wallet, blocks, listed_by)
        tokens, coin = await asyncio.gather(
            _furthest(index.tokens(), logged), _coin(index.coin(bool(code)), search)
        )
    else:
        tokens, coin = await asyncio.gather(logged, search.read())
    drafts = _drafts(tokens, coin, since)
    unsigned = await _sign_outflows(past, wallet, drafts, bool(code), end)
    await _sign_the_rest(past, wallet, drafts, coin.unread_to, end)
    cuts = [*tokens.cuts, *coin.cuts, *unsigned]
    if code:
        # Code can pay out with no nonce to show for it.
        cuts += [cut._replace(part=Part.COIN) for cut in coin.cuts]
    times = await block_times(past.records, {draft.block: draft.time for draft in drafts})
    deals = [
        draft.deal(wallet, chain.wrapped_native, times[draft.block])
        for draft in sorted(drafts, key=lambda draft: (draft.block, draft.position))
        if times[draft.block] >= since and (draft.signer or not draft.takes_out)
    ]
    ends = await asyncio.gather(*(past.records.time(cut.block) for cut in cuts))
    gaps = [Gap(c.part, end, c.unread) for c, end in zip(cuts, ends, strict=True) if end >= since]
    source = Snapshot(chain, past.state, head).source
    moving = [deal for deal in deals if deal.legs]
    return Activity(wallet, source, now, since, moving, gaps, runs_code=bool(code))


async def _block_before(past: Past, head: int, since: int) -> int:
    """In one round trip, and at most twice as far back as need be."""
    blocks = [head - 2**power for power in range(head.bit_length() if since else 0)]
    times, _ = await read_in_time(past.records.time, blocks, float("inf"), _AT_ONCE)
    return next((block for block, time in zip(blocks, times, strict=False) if time < since), 0)


async def _furthest(indexed: Awaitable[Entries], logged: Awaitable[Entries]) -> Entries:
    """The index reaches old blocks, and a generous node gives far more transfers at a time."""
    tasks = [asyncio.ensure_future(read) for read in (indexed, logged)]
    try:
        for task in asyncio.as_completed(tasks):
            if not (entries := await task).cuts:
                return entries
        return min((task.result() for task in tasks), key=lambda entries: entries.unread_to)
    finally:
        for task in tasks:
            task.cancel()


async def _coin(indexed: Awaitable[Entries], search: CoinSearch) -> Entries:
    """The search costs the node far more, so it runs only where the index is of no use."""
    entries = await indexed
    if all(cut.unread == TOO_ACTIVE for cut in entries.cuts):
        return entries
    return min(entries, await search.read(), key=lambda each: each.unread_to)


def _drafts(tokens: Entries, coin: Entries, since: int) -> list[Draft]:
    """Newest first."""
    drafts: dict[tuple[int, str], Draft] = {}
    for block, position, transaction, time, leg in (*coin.entries, *tokens.entries):
        if not time or time >= since:
            if (block, transaction) not in drafts:
                signer = coin.senders.get(transaction)
                drafts[block, transaction] = Draft(transaction, block, position, time, [], signer)
            drafts[block, transaction].legs.append(leg)
    return sorted(drafts.values(), key=lambda draft: (draft.block, draft.position))[::-1]


async def _sign_outflows(
    past: Past, wallet: str, drafts: Sequence[Draft], has_code: bool, end: float
) -> list[Cut]:
    async def learn(draft: Draft) -> None:
        draft.learn(wallet, await past.records.receipt(draft.transaction))

    outflows = [draft for draft in drafts if draft.takes_out and draft.signer != wallet]
    # Forged outflows must not use up the receipts that real ones need.
    money = {NATIVE, *past.chain.quote_assets}
    outflows.sort(key=lambda draft: money.isdisjoint(leg.asset for leg in draft.legs if leg.amount))
    # With the coin unread, only its receipt shows that a token left in a sale.
    sales = [d for d in drafts if d.signer == wallet and d.takes_out and d.legs[-1].asset != NATIVE]
    done, cause = await read_in_time(learn, (outflows + sales)[:MOST_RECEIPTS], end, _AT_ONCE)
    missing = outflows[len(done) :]
    for draft in missing:
        draft.signer = None
    unread = past.index.offered_for(cause) if cause and cause != TIMED_OUT else TOO_ACTIVE
    part = Part.OUT if has_code else Part.TOKENS_OUT
    return [Cut(part, max(draft.block for draft in missing), unread)] if missing else []


async def _sign_the_rest(
    past: Past, wallet: str, drafts: Sequence[Draft], coin_unread_to: int, end: float
) -> None:
    """Where the coin was not read, this also finds what the wallet paid for a token."""

    async def learn(draft: Draft) -> None:
        sent = await past.records.transaction(draft.transaction)
        draft.signer = sent.sender
        if draft.block <= coin_unread_to and sent.value and sent.to:
            paid = leg_of(wallet, NATIVE, sent.sender, sent.to, sent.value)
            draft.legs += filter(None, [paid])

    rest = [d for d in drafts if d.transaction and not d.signer and not d.takes_out]
    await read_in_time(learn, rest[:_MOST_SENDERS], end, _AT_ONCE)

"""A wallet's token transfers: from the logs of every contract as far as the node serves those,
and before that from the logs of the tokens that the wallet is known to have."""

import asyncio
from collections.abc import Awaitable, Collection

from tick.chains.evm.history.transfer_logs import transfer_query
from tick.chains.evm.rpc.logs.query import TOO_BUSY, LogBudget, LogScan, MinedLog
from tick.chains.evm.wallet.context import WalletContext
from tick.chains.evm.wallet.entries import Cut, Entries, entries_in
from tick.chains.evm.wallet.held_tokens import incoming_transfers, scan_any_token
from tick.chains.evm.wallet.holdings import main_tokens
from tick.domain.activity import TOO_ACTIVE, TransferKind
from tick.sources import deadline as clock

MOST_TRANSFERS = 10_000
"""In each direction."""
_NAMED_REQUESTS = 20
# A month takes three calls for each token on Robinhood Chain, and 26 for nine tokens on Base.
_CALLS_A_TOKEN, _LEAST_CALLS = 3, 30
# Of the time. If that scan is cut, the rest is for the tokens that can be named.
_ANY_TOKEN_SHARE = 0.65

_Parties = tuple[Collection[str], Collection[str]]


async def logged_transfers(context: WalletContext, blocks: range, end: float) -> Entries:
    wallet, soon = context.address, clock.now() + (end - clock.now()) * _ANY_TOKEN_SHARE
    out: _Parties = ([wallet], [])
    into: _Parties = ([], [wallet])
    if blocks == context.blocks:
        sent, received = (
            context.shared(each, soon) for each in (outgoing_transfers, incoming_transfers)
        )
    else:
        sent, received = (
            scan_any_token(context, transfer_query((), *each), blocks, soon) for each in (out, into)
        )
    sides = await asyncio.gather(
        _one_way(context, TransferKind.TOKENS_OUT, out, sent, blocks.start, end),
        _one_way(context, TransferKind.TOKENS_IN, into, received, blocks.start, end),
    )
    logs = [log for found, _ in sides for log in found]
    cuts = [cut for _, found in sides for cut in found]
    return Entries(await asyncio.to_thread(entries_in, wallet, logs), cuts)


async def outgoing_transfers(context: WalletContext, end: float) -> LogScan:
    """Of every token, in the wallet's whole life."""
    query = transfer_query((), senders=[context.address])
    return await scan_any_token(context, query, context.blocks, end)


async def _one_way(
    context: WalletContext,
    kind: TransferKind,
    parties: _Parties,
    any_token: Awaitable[LogScan],
    first: int,
    end: float,
) -> tuple[list[MinedLog], list[Cut]]:
    scan = await any_token
    logs, cuts = list(scan.logs[-MOST_TRANSFERS:]), []
    if len(scan.logs) > MOST_TRANSFERS:
        cuts.append(Cut(kind, scan.logs[-MOST_TRANSFERS - 1].block, TOO_ACTIVE))
    if scan.cause:
        cause = TOO_ACTIVE if scan.cause == TOO_BUSY else scan.cause
        cuts.append(Cut(kind, scan.unread[-1][-1], cause))
    if not cuts:
        return logs, cuts
    tokens = set(context.pinned_tokens)
    # A flood of logs may be of a token that the wallet holds, and must not crowd out these.
    if all(cut.unread != TOO_ACTIVE for cut in cuts):
        tokens |= set(await main_tokens(context, (clock.now() + end) / 2))
    if tokens:
        older = range(first, max(cut.block for cut in cuts) + 1)
        calls = max(_LEAST_CALLS, _CALLS_A_TOKEN * len(tokens))
        budget = LogBudget(_NAMED_REQUESTS, end - clock.now(), MOST_TRANSFERS, calls)
        named = await context.past.logs.read(transfer_query(tokens, *parties), older, budget)
        known = {(log.block, log.index) for log in logs}
        found = (*named.logs[-MOST_TRANSFERS:], *named.partial[-MOST_TRANSFERS:])
        logs += (log for log in found if (log.block, log.index) not in known)
    return logs, cuts

"""A wallet's token transfers, from the logs of every contract."""

import asyncio
from collections.abc import Iterable

from tick.chains.evm import erc20
from tick.chains.evm.history.moves import transfers
from tick.chains.evm.history.past import Past
from tick.chains.evm.wallet.entries import Cut, Entries, Entry, leg_of
from tick.domain.activity import TOO_ACTIVE, Part
from tick.sources import clock
from tick.sources.evm_logs import TOO_BUSY, LogBudget, MinedLog

MOST_TRANSFERS = 10_000
"""In each direction."""
_REQUESTS = 60
# Of the time. If that scan is cut, the rest is for the wrapped coin and the stablecoins.
_ANY_TOKEN_SHARE = 0.7


async def logged_transfers(past: Past, wallet: str, blocks: range, end: float) -> Entries:
    sides = await asyncio.gather(
        _one_way(past, Part.TOKENS_OUT, ([wallet], []), blocks, end),
        _one_way(past, Part.TOKENS_IN, ([], [wallet]), blocks, end),
    )
    logs = [log for found, _ in sides for log in found]
    cuts = [cut for _, found in sides for cut in found]
    return Entries(await asyncio.to_thread(entries_in, wallet, logs), cuts)


async def _one_way(
    past: Past, part: Part, parties: tuple[list[str], list[str]], blocks: range, end: float
) -> tuple[list[MinedLog], list[Cut]]:
    budget = LogBudget(_REQUESTS, (end - clock.now()) * _ANY_TOKEN_SHARE, MOST_TRANSFERS)
    scan = await past.logs.read(transfers((), *parties), blocks, budget)
    logs, cuts = list(scan.logs[-MOST_TRANSFERS:]), []
    if len(scan.logs) > MOST_TRANSFERS:
        cuts.append(Cut(part, scan.logs[-MOST_TRANSFERS - 1].block, TOO_ACTIVE))
    if scan.cause:
        cause = TOO_ACTIVE if scan.cause == TOO_BUSY else past.index.offered_for(scan.cause)
        cuts.append(Cut(part, scan.unread[-1][-1], cause))
    if cuts and past.chain.quote_assets:
        # Spam cannot crowd out these, and nodes serve more blocks where the emitters are named.
        older = range(blocks.start, max(cut.block for cut in cuts) + 1)
        budget = LogBudget(_REQUESTS // 3, end - clock.now(), MOST_TRANSFERS)
        money = await past.logs.read(transfers(past.chain.quote_assets, *parties), older, budget)
        known = {(log.block, log.index) for log in logs}
        logs += (log for log in money.logs[-MOST_TRANSFERS:] if (log.block, log.index) not in known)
    return logs, cuts


def entries_in(wallet: str, logs: Iterable[MinedLog]) -> list[Entry]:
    entries = []
    for log in logs:
        if len(log.topics) == 3 and log.topics[0] == erc20.TRANSFERRED.topic:
            sender, recipient = ("0x" + topic[12:].hex() for topic in log.topics[1:])
            if leg := leg_of(wallet, log.address, sender, recipient, int.from_bytes(log.data[:32])):
                entries.append(Entry(log.block, log.position, log.transaction, log.time, leg))
    return entries

"""A wallet's token transfers, from the logs of every contract."""

import asyncio
from collections.abc import Iterable
from time import monotonic

from tick.chains.evm import erc20
from tick.chains.evm.history.moves import transfers
from tick.chains.evm.history.past import Past
from tick.chains.evm.wallet.entries import Cut, Entries, Entry, leg_of
from tick.domain.activity import TOO_ACTIVE, Part
from tick.sources.evm_logs import TOO_BUSY, LogBudget, MinedLog

MOST_TRANSFERS = 10_000
"""In each direction."""
_REQUESTS = 60


async def logged_transfers(past: Past, wallet: str, blocks: range, end: float) -> Entries:
    budget = LogBudget(_REQUESTS, end - monotonic(), MOST_TRANSFERS)
    scans = await asyncio.gather(
        past.logs.read(transfers((), senders=[wallet]), blocks, budget),
        past.logs.read(transfers((), recipients=[wallet]), blocks, budget),
    )
    logs: list[MinedLog] = []
    cuts = []
    for part, scan in zip((Part.TOKENS_OUT, Part.TOKENS_IN), scans, strict=True):
        logs += scan.logs[-MOST_TRANSFERS:]
        if len(scan.logs) > MOST_TRANSFERS:
            cuts.append(Cut(part, scan.logs[-MOST_TRANSFERS - 1].block, TOO_ACTIVE))
        if scan.cause:
            cause = TOO_ACTIVE if scan.cause == TOO_BUSY else past.index.offered_for(scan.cause)
            cuts.append(Cut(part, scan.unread[-1][-1], cause))
    return Entries(await asyncio.to_thread(entries_in, wallet, logs), cuts)


def entries_in(wallet: str, logs: Iterable[MinedLog]) -> list[Entry]:
    entries = []
    for log in logs:
        if len(log.topics) == 3 and log.topics[0] == erc20.TRANSFERRED.topic:
            sender, recipient = ("0x" + topic[12:].hex() for topic in log.topics[1:])
            if leg := leg_of(wallet, log.address, sender, recipient, int.from_bytes(log.data[:32])):
                entries.append(Entry(log.block, log.position, log.transaction, log.time, leg))
    return entries

"""The one scan of a token's Transfer logs, which its holders, launch and history share."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from tick.chains.evm.history.moves import Move, as_topic, moves_in, net_amounts, transfers
from tick.chains.evm.history.past import past_of
from tick.chains.evm.look import Look
from tick.chains.evm.metadata import read_metadata
from tick.chains.shared_reads import once
from tick.domain.unread import Unread
from tick.sources.evm_calls import ZERO_ADDRESS
from tick.sources.evm_logs import UNSETTLED_BLOCKS, LogBudget, LogScan

_BUDGET = LogBudget(requests=48, seconds=2.5, logs=20_000)
_NOBODY = as_topic(ZERO_ADDRESS)


@dataclass(frozen=True)
class Scan:
    moves: Sequence[Move]
    unread: Sequence[range] = ()
    """Without the blocks that are known to come before the token."""
    cause: Unread | None = None


@once
async def read_scan(look: Look) -> Scan:
    past, head = past_of(look.sources, look.chain), (await look.snapshot()).block
    past.heads[None] = head
    start, kept = past.scans.get(look.address, (0, ()))
    if start > head:
        start, kept = 0, ()
    supply = 0

    async def learn_supply() -> None:
        nonlocal supply
        supply = (await read_metadata(look)).supply or 0

    scan, _ = await asyncio.gather(
        past.logs.read(
            transfers(look.address),
            range(start, head + 1),
            _BUDGET,
            enough=lambda scan: not kept and _is_whole(scan, supply),
        ),
        learn_supply(),
    )
    moves = [*kept, *await asyncio.to_thread(moves_in, scan.logs)]
    if scan.unread and (kept or not _is_whole(scan, supply)):
        return Scan(moves, scan.unread, scan.cause)
    settled = head - UNSETTLED_BLOCKS
    if moves and moves[0].block < settled and len(moves) < past.scans.maxsize / 2:
        past.scans[look.address] = settled, [move for move in moves if move.block < settled]
    return Scan(moves)


def _is_whole(scan: LogScan, supply: int) -> bool:
    """The newest logs start with a mint and account for the whole supply, and nobody in them
    spends what they were not seen to get. Older blocks then hold nothing."""
    if len(scan.unread) != 1 or not supply or not scan.logs:
        return False
    if scan.logs[0].block < scan.unread[0].stop or scan.logs[0].topics[1:2] != (_NOBODY,):
        return False
    net = net_amounts(moves_in(scan.logs))
    return -net.pop(ZERO_ADDRESS, 0) >= supply and min(net.values()) >= 0

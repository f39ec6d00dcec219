"""The one scan of a token's Transfer logs, which its sale, holders, launch and history share."""

import asyncio
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from operator import attrgetter

from tick.chains.evm.balances import read_balances
from tick.chains.evm.history.client import history_client
from tick.chains.evm.history.created import created_address
from tick.chains.evm.history.moves import Move, as_topic, moves_in, net_amounts, transfers
from tick.chains.evm.metadata import read_metadata
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.rpc.logs import TOO_BUSY, UNSETTLED_BLOCKS, LogBudget, LogScan, MinedLog
from tick.chains.evm.token_context import TokenContext
from tick.chains.shared_reads import once
from tick.domain.unread import Unread, UnreadableError
from tick.sources.deadline import now

_BUDGET = LogBudget(requests=48, seconds=4, logs=20_000)
_BUSY_SECONDS = 2.5
"""For a token with many logs, of which a part is worth more than waiting on."""
_BUSY_LOGS = 1_000
_BRIEF_SECONDS = 0.5
_NONCES = 1_000
_NOBODY = as_topic(ZERO_ADDRESS)


@dataclass(frozen=True)
class Scan:
    moves: Sequence[Move]
    unread: Sequence[range] = ()
    """Without the blocks that are known to come before the token."""
    cause: Unread | None = None
    first_sender_had_all: bool = False
    """No mint was logged, but the first sender began with the whole supply."""
    first_sender_deployed: bool = False
    """It had it all, and the token's address is one that its own transactions make."""


@dataclass
class _Progress:
    newest: Sequence[MinedLog] = ()
    """With none missing between them and the head."""
    is_busy: asyncio.Event = field(default_factory=asyncio.Event)

    def note(self, scan: LogScan) -> None:
        start = scan.unread[-1].stop if scan.unread else 0
        self.newest = scan.logs[bisect_left(scan.logs, start, key=attrgetter("block")) :]
        if scan.unread and len(self.newest) >= _BUSY_LOGS:
            self.is_busy.set()


@once
async def _progress(_: TokenContext) -> _Progress:
    return _Progress()


async def scan_unless_busy(context: TokenContext) -> Scan | None:
    """None as soon as the scan has many logs and is still not at the token's start."""
    return await logs_unless_busy(context) and await read_scan(context)


async def logs_unless_busy(context: TokenContext) -> Scan | None:
    """As `scan_unless_busy`, but without waiting for what state may add."""
    progress = await _progress(context)
    scan, busy = (
        asyncio.ensure_future(_read_logs(context)),
        asyncio.ensure_future(progress.is_busy.wait()),
    )
    try:
        await asyncio.wait([scan, busy], return_when=asyncio.FIRST_COMPLETED)
        return scan.result() if scan.done() else None
    finally:
        scan.cancel()
        busy.cancel()


async def newest_transfers(context: TokenContext) -> Sequence[MinedLog]:
    """Whatever a brief wait for the scan gives. Nothing for a look that makes no scan."""
    if not context.scans_transfers:
        return ()
    with suppress(TimeoutError):
        await asyncio.wait_for(logs_unless_busy(context), _BRIEF_SECONDS)
    return await scanned_so_far(context)


async def scanned_so_far(context: TokenContext) -> Sequence[MinedLog]:
    """The newest logs, with none missing between them and the head."""
    return (await _progress(context)).newest


@once
async def read_scan(context: TokenContext) -> Scan:
    """Some constructors log no mint. No older transfer can matter if the deployer still had the
    whole supply before the first that was read, which its balance now shows."""
    scan, snapshot = await _read_logs(context), await context.snapshot()
    first = scan.moves[0] if scan.moves else None
    if not first or first.sender == ZERO_ADDRESS or any(g.stop > first.block for g in scan.unread):
        return scan
    net = await asyncio.to_thread(net_amounts, scan.moves)
    if any(amount < 0 for party, amount in net.items() if party != first.sender):
        return scan
    try:
        balances, count, token = await asyncio.gather(
            read_balances(context, [first.sender]),
            snapshot.node.nonce(first.sender, snapshot.block),
            read_metadata(context),
        )
    except UnreadableError:
        return scan
    if balances[first.sender] - net[first.sender] != token.supply:
        return scan
    if any(created_address(first.sender, n) == context.address for n in range(count)[-_NONCES:]):
        return Scan(scan.moves, first_sender_had_all=True, first_sender_deployed=True)
    return replace(scan, first_sender_had_all=not scan.unread)


@once
async def _read_logs(context: TokenContext) -> Scan:
    past, head = history_client(context.sources, context.chain), (await context.snapshot()).block
    past.heads[None] = head
    start, kept = past.scans.get(context.address, (0, ()))
    if start > head:
        start, kept = 0, ()
    supply, progress, started = 0, await _progress(context), now()

    def has_enough(scan: LogScan) -> bool:
        progress.note(scan)
        is_late = progress.is_busy.is_set() and now() > started + _BUSY_SECONDS
        return is_late or (not kept and _is_whole(scan, supply))

    async def learn_supply() -> None:
        nonlocal supply
        supply = (await read_metadata(context)).supply or 0

    scan, _ = await asyncio.gather(
        past.logs.read(
            transfers(context.address), range(start, head + 1), _BUDGET, enough=has_enough
        ),
        learn_supply(),
    )
    moves = [*kept, *await asyncio.to_thread(moves_in, scan.logs)]
    if scan.unread and (kept or not _is_whole(scan, supply)):
        return Scan(moves, scan.unread, scan.cause or TOO_BUSY)
    settled = head - UNSETTLED_BLOCKS
    if moves and moves[0].block < settled and len(moves) < past.scans.maxsize / 2:
        past.scans[context.address] = settled, [move for move in moves if move.block < settled]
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

"""When a token was made, and by whom."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from tick.chains.evm.history.creation import (
    creation_at_first_move,
    indexed_creation,
    searched_creation,
)
from tick.chains.evm.history.deployer import deployer_in
from tick.chains.evm.history.launchpads import read_launch_record
from tick.chains.evm.history.moves import Move, moves_in, transfers
from tick.chains.evm.history.past import Past, past_of
from tick.chains.evm.history.scan import read_scan
from tick.chains.evm.look import Look
from tick.chains.evm.metadata import read_metadata
from tick.chains.shared_reads import once
from tick.domain.history import Launch
from tick.domain.unread import Unread, UnreadableError
from tick.sources.evm_calls import ZERO_ADDRESS
from tick.sources.evm_logs import LogBudget, LogScan
from tick.sources.evm_records import Receipt

_SCAN_WAIT_SECONDS = 0.7
_MINTS_BUDGET = LogBudget(requests=24, seconds=1.5, logs=2_000)
_NOT_FOUND = Unread(
    "the token's creation could not be found", "The operator can name an archive node."
)


@once
async def read_launch(look: Look) -> Launch:
    past = past_of(look.sources, look.chain)
    if not (launch := past.launches.get(look.address)):
        # Whoever wants a launch may trace its buyers next, which `is_archive` spares a round trip.
        receipt, record, _ = await asyncio.gather(
            _creation(look, past), read_launch_record(look), past.is_archive()
        )
        launch = await launch_in(past, look.address, receipt, record.deployer if record else None)
    return launch


async def known_launch(look: Look) -> Launch | None:
    with suppress(UnreadableError):
        return await read_launch(look)
    return None


async def launch_in(past: Past, token: str, receipt: Receipt, deployer: str | None) -> Launch:
    """Reads the deployer unless it is given, and keeps the result."""

    async def read_deployer() -> str:
        return deployer or await deployer_in(receipt, token, past.state)

    async def read_time() -> int:
        logged = receipt.logs[0].time if receipt.logs else None
        return logged or await past.records.time(receipt.block_number)

    who, when = await asyncio.gather(read_deployer(), read_time())
    past.launches[token] = Launch(receipt.transaction_hash, receipt.block_number, when, token, who)
    return past.launches[token]


async def _creation(look: Look, past: Past) -> Receipt:
    unread = past.index.offered_for(_NOT_FOUND)
    for way in (_by_index, _by_logs, _by_state):
        try:
            if receipt := await way(look, past):
                return receipt
        except UnreadableError as error:
            unread = past.index.offered_for(error.unread)
    raise UnreadableError(unread.cause, unread.remedy)


async def _by_index(look: Look, past: Past) -> Receipt | None:
    return await indexed_creation(past, look.address)


async def _by_logs(look: Look, past: Past) -> Receipt | None:
    supply = (await read_metadata(look)).supply or 0
    moves, all_read = await _earliest_moves(look, past, supply)
    return await creation_at_first_move(past, moves, supply, all_read=all_read)


async def _by_state(look: Look, past: Past) -> Receipt | None:
    return await searched_creation(past, look.address, (await look.snapshot()).block)


async def _earliest_moves(look: Look, past: Past, supply: int) -> tuple[Sequence[Move], bool]:
    """From the shared scan if that is quick and whole. A busy token's mints are few."""
    with suppress(TimeoutError):
        async with asyncio.timeout(_SCAN_WAIT_SECONDS):
            scan = await read_scan(look)
        if not scan.unread:
            return scan.moves, True

    def has_launch(scan: LogScan) -> bool:
        return any(move.amount >= supply for move in moves_in(scan.logs[:1]))

    query, head = transfers(look.address, [ZERO_ADDRESS]), (await look.snapshot()).block
    mints = await past.logs.read(query, range(head + 1), _MINTS_BUDGET, enough=has_launch)
    return moves_in(mints.logs), not mints.unread

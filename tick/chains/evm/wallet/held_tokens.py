"""The tokens that an EVM wallet may hold, the likelier to have value first."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from tick.chains.evm.history.transfer_logs import decode_transfers, transfer_query
from tick.chains.evm.rpc.logs.query import LogBudget, LogQuery, LogScan, MinedLog
from tick.chains.evm.wallet.context import WalletContext
from tick.domain.holding import TOO_MANY_TOKENS, is_round
from tick.domain.unread import Unread, UnreadableError
from tick.sources import deadline as clock

_MOST_PAGES = 4
_REQUESTS, _CALLS = 30, 48
_MOST_LOGS = 20_000


@dataclass(frozen=True)
class Candidates:
    tokens: Sequence[str]
    unread: Unread | None = None


async def held_tokens(context: WalletContext, end: float) -> Candidates:
    indexed, is_whole = (
        await _indexed(context, end) if context.past.index.available else ([], False)
    )
    if is_whole:
        return Candidates(indexed)
    scan = await context.shared(incoming_transfers, end)
    logged = await asyncio.to_thread(_ranked, scan.logs)
    unread = scan.cause and (TOO_MANY_TOKENS if indexed else scan.cause)
    return Candidates([*indexed, *logged], unread)


async def incoming_transfers(context: WalletContext, end: float) -> LogScan:
    """Of every token, in the wallet's whole life."""
    query = transfer_query((), recipients=[context.address])
    return await scan_any_token(context, query, context.blocks, end)


async def scan_any_token(
    context: WalletContext, query: LogQuery, blocks: range, end: float
) -> LogScan:
    """Public nodes serve few blocks to a query that names no contract, so it gets few calls."""
    budget = LogBudget(_REQUESTS, end - clock.now(), _MOST_LOGS, _CALLS)
    return await context.past.logs.read(query, blocks, budget)


async def _indexed(context: WalletContext, end: float) -> tuple[list[str], bool]:
    """With whether that is all. Half of the time is left for the logs."""
    tokens: list[str] = []
    after = None
    with suppress(UnreadableError, TimeoutError):
        async with asyncio.timeout((end - clock.now()) / 2):
            for _ in range(_MOST_PAGES):
                page = await context.past.index.tokens_of(context.address, after=after)
                tokens += [item.token for item in page.items]
                if not (after := page.next_page_params):
                    return tokens, True
    return tokens, False


def _ranked(logs: Sequence[MinedLog]) -> list[str]:
    """An airdrop comes once and in a round amount. Among equals, the newest goes first."""
    amounts: defaultdict[str, list[int]] = defaultdict(list)
    for move in reversed(decode_transfers(logs)):
        amounts[move.token].append(move.amount)
    return sorted(
        amounts, key=lambda token: (all(map(is_round, amounts[token])), len(amounts[token]) == 1)
    )

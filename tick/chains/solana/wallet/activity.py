"""Reads a Solana wallet's transactions, by Helius's history call or else by the standard calls."""

import asyncio
import time
from collections.abc import Sequence
from functools import partial

from tick.chains.solana.addresses import can_have_a_private_key
from tick.chains.solana.history.scanner import TransactionScanner
from tick.chains.solana.rpc.client import SolanaRpc
from tick.chains.solana.rpc.history import RECENT_ONLY, TransactionClient, read_latest
from tick.chains.solana.rpc.node import NotOfferedError
from tick.chains.solana.token_context import take_snapshot
from tick.chains.solana.wallet.signatures import SignatureWalk
from tick.chains.solana.wallet.wallet_transactions import WalletView, wallet_view
from tick.domain.activity import Activity, Gap, TransferKind
from tick.domain.unread import TIMED_OUT, UnreadableError
from tick.sources.base import Sources

MAX_TRANSACTIONS = 3_000


async def read_activity(sources: Sources, wallet: str, seconds: int | None, end: float) -> Activity:
    source = (await take_snapshot(sources.client(SolanaRpc), wallet)).source
    now = int(source.time.timestamp() if source.time else time.time())
    since = max(0, now - seconds) if seconds else 0
    try:
        views, gaps = await _indexed(sources.client(TransactionClient), wallet, since, now, end)
    except NotOfferedError:
        walk = SignatureWalk(sources, wallet, since, now, end)
        (views, gaps), drops_old = await asyncio.gather(
            walk.read(), sources.client(TransactionScanner).drops_old_blocks()
        )
        if drops_old and not walk.saw_the_start:
            gaps.append(Gap(TransferKind.ALL, _oldest(views, now), RECENT_ONLY))
    transactions = [
        each.tx for each in reversed(views) if each.tx.transfers and each.tx.time >= since
    ]
    return Activity(
        wallet, source, now, since, transactions, gaps, not can_have_a_private_key(wallet)
    )


async def _indexed(
    client: TransactionClient, wallet: str, since: int, now: int, end: float
) -> tuple[list[WalletView], list[Gap]]:
    """Read by Helius, newest first. "all" includes empty transfers, which change no balance."""
    filters = {"tokenAccounts": "all", "blockTime": {"gte": since}}
    parse = partial(wallet_view, wallet)
    views, cause = await read_latest(client, wallet, filters, parse, MAX_TRANSACTIONS, end)
    if cause and cause != TIMED_OUT and not views:
        raise UnreadableError.of(cause)
    return views, [Gap(TransferKind.ALL, _oldest(views, now), cause)] if cause else []


def _oldest(views: Sequence[WalletView], now: int) -> int:
    return views[-1].tx.time if views else now

"""A Solana wallet's activity: by Helius's history call, or by the standard ones."""

import asyncio
import time
from collections.abc import Sequence
from typing import Any

from tick.chains.solana.addresses import can_have_a_private_key
from tick.chains.solana.history.scanner import Scanner
from tick.chains.solana.snapshot import take_snapshot
from tick.chains.solana.wallet.deals import Seen, seen_by
from tick.chains.solana.wallet.signatures import SignatureWalk
from tick.domain.activity import TOO_ACTIVE, Activity, Gap, Part
from tick.domain.unread import TIMED_OUT, Unread, UnreadableError
from tick.sources.hub import Sources
from tick.sources.solana_history import SolanaHistory
from tick.sources.solana_node import NEEDS_HELIUS, NotOfferedError
from tick.sources.solana_rpc import SolanaRpc

MOST_TRANSACTIONS = 3_000
# A small first page answers most wallets, and leaves something in hand if the next is late.
_FIRST_PAGE = 200
_RECENT_ONLY = Unread("the node keeps only recent history", NEEDS_HELIUS)


async def read_solana_activity(
    sources: Sources, wallet: str, seconds: int | None, end: float
) -> Activity:
    source = (await take_snapshot(sources.client(SolanaRpc), wallet)).source
    now = int(source.time.timestamp() if source.time else time.time())
    since = max(0, now - seconds) if seconds else 0
    try:
        seen, gaps = await _indexed(sources.client(SolanaHistory), wallet, since, now, end)
    except NotOfferedError:
        walk = SignatureWalk(sources, wallet, since, now, end)
        (seen, gaps), drops_old = await asyncio.gather(
            walk.read(), sources.client(Scanner).drops_old_blocks()
        )
        if drops_old and not walk.saw_the_start:
            gaps.append(Gap(Part.ALL, _oldest(seen, now), _RECENT_ONLY))
    deals = [each.deal for each in reversed(seen) if each.deal.legs and each.deal.time >= since]
    return Activity(wallet, source, now, since, deals, gaps, not can_have_a_private_key(wallet))


async def _indexed(
    calls: SolanaHistory, wallet: str, since: int, now: int, end: float
) -> tuple[list[Seen], list[Gap]]:
    """Newest first. "all" includes the empty transfers, which change no balance."""
    filters: dict[str, Any] = {"tokenAccounts": "all", "blockTime": {"gte": since}}
    seen: list[Seen] = []
    after, cause = None, TOO_ACTIVE
    try:
        async with asyncio.timeout(end - time.monotonic()):
            while len(seen) < MOST_TRANSACTIONS:
                limit = MOST_TRANSACTIONS - len(seen) if seen else _FIRST_PAGE
                page = await calls.page(wallet, "desc", limit, after, filters)
                seen += await asyncio.to_thread(seen_by, wallet, page.data)
                if not page.data or not (after := page.pagination_token):
                    return seen, []
    except TimeoutError:
        cause = TOO_ACTIVE if seen else TIMED_OUT
    except UnreadableError as error:
        if not seen:
            raise
        cause = error.unread
    return seen, [Gap(Part.ALL, _oldest(seen, now), cause)]


def _oldest(seen: Sequence[Seen], now: int) -> int:
    return seen[-1].deal.time if seen else now

"""Lists a token's likely holders from Blockscout or its Transfer logs.

Both sources can be wrong, so the caller reads the largest balances from the chain. This module also
bounds what one owner could hold of the balances that were not read.
"""

import asyncio
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil
from random import SystemRandom

from tick.chains.evm.history.client import HistoryClient, history_client
from tick.chains.evm.history.launch import known_launch, read_early_scan
from tick.chains.evm.history.transfer_logs import minted, net_amounts
from tick.chains.evm.history.transfer_scan import read_scan
from tick.chains.evm.token_context import TokenContext
from tick.domain.unread import Unread, UnreadableError

# An index cannot show that the holders it lists add up to the supply, and lags behind a young
# token. Up to this many holders, the logs are within reach and are read as well.
_FEW_HOLDERS = 5_000
_FIRST_PARTIES = 6

# Logs that invent a fifth of the small holders' total pass this many draws once in 800 times.
_DRAWS = 30


@dataclass(frozen=True)
class HolderCandidates:
    """The balances that a source reports, not yet verified on the chain."""

    amounts: Mapping[str, int]
    method: str
    suspects: Collection[str] = ()
    """Addresses whose balances are read whatever the source reports for them."""
    is_complete: bool = False
    others: int | None = None
    """How many more holders Blockscout knows of, each with less than the last of `amounts`."""
    unread: Unread | None = None


async def find_holder_candidates(context: TokenContext) -> HolderCandidates:
    """Prefer the Transfer logs if all can be read, and otherwise Blockscout's list."""
    client = history_client(context.sources, context.chain)
    try:
        indexed = await _indexed(client, context.address) if client.index.available else None
    except UnreadableError as error:
        logged = await _logged(context, client)
        return replace(logged, unread=logged.unread and error.unread)
    if indexed and (indexed.others or 0) > _FEW_HOLDERS:
        return indexed
    logged = await _logged(context, client)
    if indexed is None:
        return logged
    if logged.is_complete:
        return replace(logged, suspects=[*logged.suspects, *indexed.amounts])
    return replace(indexed, suspects=logged.suspects)


async def _indexed(client: HistoryClient, token: str) -> HolderCandidates | None:
    page, count = await asyncio.gather(
        client.index.holders(token), client.index.holder_count(token)
    )
    amounts = {item.address.hash: item.value for item in page.items if item.value}
    others = max(0, (count or 0) - len(amounts)) if page.next_page_params else 0
    return (
        HolderCandidates(amounts, "Blockscout named the holders", others=others)
        if amounts
        else None
    )


async def _logged(context: TokenContext, client: HistoryClient) -> HolderCandidates:
    scan = await read_scan(context)
    if not scan.unread and minted(scan.transfers[:1]):
        first = [transfer.recipient for transfer in scan.transfers[:_FIRST_PARTIES]]
        net = await asyncio.to_thread(net_amounts, scan.transfers)
        return HolderCandidates(
            +net, "All Transfer logs named the holders", first, is_complete=True
        )
    launch, (_, early) = await asyncio.gather(known_launch(context), read_early_scan(context))
    # Whoever moved much, in either direction, may hold much.
    moved = Counter[str]()
    for transfers in (early.transfers, scan.transfers):
        net = await asyncio.to_thread(net_amounts, transfers)
        moved |= +net + -net
    return HolderCandidates(
        moved,
        "Only a part of the Transfer logs named the holders",
        [launch.deployer] if launch else [],
        unread=scan.cause and client.index.offered_for(scan.cause),
    )


def spot_checks(candidates: HolderCandidates, read: Collection[str]) -> set[str]:
    """Draw small holders to verify, by weight and with randomness that no token can predict."""
    small = {owner: amount for owner, amount in candidates.amounts.items() if owner not in read}
    if not candidates.is_complete or len(small) <= _DRAWS:
        return set(small) if candidates.is_complete else set()
    return set(SystemRandom().choices(list(small), list(small.values()), k=_DRAWS))


def most_unseen(
    candidates: HolderCandidates, balances: Mapping[str, int], checked: Collection[str], unseen: int
) -> int:
    """Return the most that one owner could hold of the `unseen` supply.

    Whatever the candidates leave unexplained could all belong to one owner.
    """
    if candidates.is_complete:
        small = [amount for owner, amount in candidates.amounts.items() if owner not in balances]
        if not small:
            return unseen
        # Rebasing and reflection scale balances, so the worst ratio drawn stands for all.
        ratios = (Fraction(balances[owner], candidates.amounts[owner]) for owner in checked)
        ratio = min(Fraction(unseen, sum(small)), *ratios)
        return min(unseen, ceil(unseen - ratio * (sum(small) - max(small))))
    listed = sum(balances.get(owner, 0) for owner in candidates.amounts)
    if not candidates.others or listed * 10 < sum(candidates.amounts.values()) * 9:
        return unseen
    last = min(max(amount, balances[owner]) for owner, amount in candidates.amounts.items())
    return min(unseen, max(last, unseen - last * (candidates.others - 1)))

"""Lists a token's likely holders from Blockscout or its Transfer logs.

Both sources can be wrong, so the caller reads the largest balances from the chain. This module also
bounds what one owner could hold of the balances that were not read.
"""

import asyncio
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from tick.chains.evm.history.client import HistoryClient, history_client
from tick.chains.evm.history.launch import known_launch
from tick.chains.evm.history.moves import minted, net_amounts
from tick.chains.evm.history.opening import read_early_scan
from tick.chains.evm.history.scan import read_scan
from tick.chains.evm.token_context import TokenContext
from tick.domain.unread import Unread, UnreadableError

# An index cannot show that the holders it lists add up to the supply, and lags behind a young
# token. Up to this many holders, the logs are within reach and are read as well.
_FEW_HOLDERS = 5_000
_FIRST_PARTIES = 6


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
    if not scan.unread and minted(scan.moves[:1]):
        first = [move.recipient for move in scan.moves[:_FIRST_PARTIES]]
        net = await asyncio.to_thread(net_amounts, scan.moves)
        return HolderCandidates(
            +net, "All Transfer logs named the holders", first, is_complete=True
        )
    launch, (_, early) = await asyncio.gather(known_launch(context), read_early_scan(context))
    # Whoever moved much, in either direction, may hold much.
    moved = Counter[str]()
    for moves in (early.moves, scan.moves):
        net = await asyncio.to_thread(net_amounts, moves)
        moved |= +net + -net
    return HolderCandidates(
        moved,
        "Only a part of the Transfer logs named the holders",
        [launch.deployer] if launch else [],
        unread=scan.cause and client.index.offered_for(scan.cause),
    )

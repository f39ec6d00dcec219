"""Who is said to hold a token, by Blockscout or by its Transfer logs."""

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
class Claims:
    amounts: Mapping[str, int]
    method: str
    suspects: Collection[str] = ()
    """Worth reading whatever they are said to hold."""
    is_everyone: bool = False
    others: int | None = None
    """How many more an index knows of, each with less than the last of `amounts`."""
    unread: Unread | None = None


async def find_claims(context: TokenContext) -> Claims:
    past = history_client(context.sources, context.chain)
    try:
        indexed = await _indexed(past, context.address) if past.index.available else None
    except UnreadableError as error:
        logged = await _logged(context, past)
        return replace(logged, unread=logged.unread and error.unread)
    if indexed and (indexed.others or 0) > _FEW_HOLDERS:
        return indexed
    logged = await _logged(context, past)
    if indexed is None:
        return logged
    if logged.is_everyone:
        return replace(logged, suspects=[*logged.suspects, *indexed.amounts])
    return replace(indexed, suspects=logged.suspects)


async def _indexed(past: HistoryClient, token: str) -> Claims | None:
    page, count = await asyncio.gather(past.index.holders(token), past.index.holder_count(token))
    amounts = {item.address.hash: item.value for item in page.items if item.value}
    others = max(0, (count or 0) - len(amounts)) if page.next_page_params else 0
    return Claims(amounts, "Blockscout named the holders", others=others) if amounts else None


async def _logged(context: TokenContext, past: HistoryClient) -> Claims:
    scan = await read_scan(context)
    if not scan.unread and minted(scan.moves[:1]):
        first = [move.recipient for move in scan.moves[:_FIRST_PARTIES]]
        net = await asyncio.to_thread(net_amounts, scan.moves)
        return Claims(+net, "All Transfer logs named the holders", first, is_everyone=True)
    launch, (_, early) = await asyncio.gather(known_launch(context), read_early_scan(context))
    # Whoever moved much, in either direction, may hold much.
    moved = Counter[str]()
    for moves in (early.moves, scan.moves):
        net = await asyncio.to_thread(net_amounts, moves)
        moved |= +net + -net
    return Claims(
        moved,
        "Only a part of the Transfer logs named the holders",
        [launch.deployer] if launch else [],
        unread=scan.cause and past.index.offered_for(scan.cause),
    )

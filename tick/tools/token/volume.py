"""A day's volume in dollars, from the token's own trades."""

import asyncio
from collections import defaultdict
from decimal import Decimal
from statistics import median_high

from async_lru import alru_cache

from tick.chains.base import ChainReader
from tick.domain.amounts import whole_units
from tick.domain.history import History, Trade
from tick.domain.quote import Quote
from tick.domain.unread import UnreadableError
from tick.sources.base import Sources
from tick.tools.token.reference_assets import QuoteAssets
from tick.tools.token.rules.age import DAY

_RATE_SECONDS = 30


class _Rates:
    """Caches quotes. Most tokens trade against the same coin, so a few round sizes serve all."""

    def __init__(self, _: Sources) -> None:
        self.quote = alru_cache(maxsize=1024, ttl=_RATE_SECONDS)(self._quote)

    async def _quote(self, reader: ChainReader, asset: str, dollar: str, size: int) -> Quote:
        return await reader.quote(asset, dollar, size)


async def day_volume(
    sources: Sources, reader: ChainReader, history: History, now: int
) -> Decimal | None:
    """Return the last day's volume, if the whole day was read and nearly all of it has a price."""
    start = now - DAY
    if history.unread_between and history.unread_between[1] > start:
        return None
    paid = await asyncio.to_thread(_paid_since, history, start)
    if paid is None:
        return None
    values = await asyncio.gather(*(_usd(sources, reader, *each) for each in paid.items()))
    return sum(values, Decimal(0))


def _paid_since(history: History, start: int) -> dict[str, list[int]] | None:
    """Return what each trade paid, by quote asset, or None if over 1% of the volume is unpriced."""
    paid, priced, unpriced = defaultdict(list), 0, 0
    for event in reversed(history.events):
        if event.time < start:
            break
        if isinstance(event, Trade):
            if event.quote and event.quote_amount:
                paid[event.quote].append(event.quote_amount)
                priced += event.amount
            else:
                unpriced += event.amount
    return paid if unpriced * 100 <= priced else None


async def _usd(sources: Sources, reader: ChainReader, asset: str, amounts: list[int]) -> Decimal:
    """Value the amounts at a typical trade's rate, since selling their sum would move the price."""
    stablecoins = reader.chain.stablecoins
    dollar = asset if asset in stablecoins else next(iter(stablecoins), None)
    decimals = dollar and (await sources.client(QuoteAssets).described(reader, dollar)).decimals
    if dollar is None or not isinstance(decimals, int):
        raise UnreadableError(
            "the chain has no stablecoin to price it in",
            "The operator can give the chain stablecoins.",
        )
    total = sum(amounts)
    if asset != dollar:
        size = 10 ** (len(str(median_high(amounts))) - 1)
        quote = await sources.client(_Rates).quote(reader, asset, dollar, size)
        total = total * quote.amount_out // quote.amount_in
    return whole_units(total, decimals)

"""Hyperliquid's markets: the main dex, the HIP-3 dexes, books, funding and spot prices."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Annotated, Any

from async_lru import alru_cache
from pydantic import AwareDatetime, Field

from tick.domain.figure import Source
from tick.domain.perp import MAIN_DEX, Book, BookSide, FundingHistory, Level, Perp
from tick.sources.errors import UpstreamError
from tick.sources.hub import Sources
from tick.sources.hyperliquid_info import Info, milliseconds
from tick.sources.shape import Number, Price, Shape

USDC_TOKEN = 0
_LEVELS_A_SIDE = 20
# A week of hourly rows fits in one page.
_FUNDING_WINDOW = timedelta(days=7)


class _Dex(Shape):
    name: str
    asset_to_streaming_oi_cap: tuple[tuple[str, Any], ...] = ()


class _Listing(Shape):
    name: str
    max_leverage: int
    is_delisted: bool = False


class _Meta(Shape):
    universe: list[_Listing]
    collateral_token: int = USDC_TOKEN


class _Context(Shape):
    mark_px: Price
    oracle_px: Price
    prev_day_px: Price
    funding: Number
    open_interest: Price
    day_ntl_vlm: Price


class _Level(Shape):
    px: Annotated[Price, Field(gt=0)]
    sz: Price


class _Book(Shape):
    levels: tuple[list[_Level], list[_Level]]


class _Payment(Shape):
    time: AwareDatetime
    funding_rate: Number


class _SpotPair(Shape):
    name: str
    tokens: tuple[int, int]


class _SpotContext(Shape):
    coin: str
    mark_px: Price
    mid_px: Price | None = None


class HyperliquidMarkets:
    def __init__(self, sources: Sources) -> None:
        self._info = sources.client(Info)
        self.dexes = alru_cache(ttl=600)(self._dexes)
        self.perps = alru_cache(ttl=5)(self._perps)
        self.recent_perps = alru_cache(ttl=60)(self._recent_perps)
        self.book = alru_cache(ttl=2)(self._book)
        self.funding = alru_cache(ttl=600)(self._funding)
        self.spot_prices = alru_cache(ttl=60)(self._spot_prices)

    async def _dexes(self) -> dict[str, tuple[str, ...]]:
        """Every dex, with the markets that it has capped: most of its markets, for one request."""
        return await self._info.ask("perpDexs", _dexes)

    async def _perps(self, dex: str) -> tuple[Perp, ...]:
        return await self._info.ask("metaAndAssetCtxs", _perps, dex=dex)

    async def _recent_perps(self, dex: str) -> tuple[Perp, ...]:
        """For going through every dex, which costs too much weight to repeat often."""
        return await self.perps(dex)

    async def _book(self, name: str, *, grouped: bool) -> Book:
        """The best levels span a sliver of a deep book. Grouped ones reach further."""
        fields = {"nSigFigs": 3} if grouped else {}
        return await self._info.ask("l2Book", _book, coin=name, **fields)

    async def _funding(self, name: str) -> FundingHistory:
        start = milliseconds(datetime.now(UTC) - _FUNDING_WINDOW)
        return await self._info.ask("fundingHistory", _funding, coin=name, startTime=start)

    async def _spot_prices(self) -> dict[int, Decimal]:
        """In USDC, by token index."""
        return await self._info.ask("spotMetaAndAssetCtxs", _spot_prices)


def _dexes(body: Any, _: Source) -> dict[str, tuple[str, ...]]:
    dexes = [_Dex.model_validate(dex) for dex in body if dex is not None]
    capped = {dex.name: tuple(name for name, _ in dex.asset_to_streaming_oi_cap) for dex in dexes}
    return {MAIN_DEX: (), **capped}


def _perps(body: Any, source: Source) -> tuple[Perp, ...]:
    meta, contexts = _Meta.model_validate(body[0]), map(_Context.model_validate, body[1])
    return tuple(
        Perp(
            source,
            listing.name,
            context.mark_px,
            context.oracle_px,
            context.prev_day_px,
            context.funding * 100,
            context.open_interest,
            context.day_ntl_vlm,
            listing.max_leverage,
            listing.is_delisted,
            in_usdc=meta.collateral_token == USDC_TOKEN,
        )
        # Only position joins the two, so lists of unequal length cannot be trusted at all.
        for listing, context in zip(meta.universe, contexts, strict=True)
    )


def _book(body: Any, source: Source) -> Book:
    if body is None:
        raise UpstreamError("Hyperliquid has no order book for it")
    bids, asks = (
        BookSide([Level(level.px, level.sz) for level in side], len(side) >= _LEVELS_A_SIDE)
        for side in _Book.model_validate(body).levels
    )
    return Book(source, bids, asks)


def _funding(body: Any, source: Source) -> FundingHistory:
    payments = map(_Payment.model_validate, body)
    return FundingHistory(source, [(row.time, row.funding_rate * 100) for row in payments])


def _spot_prices(body: Any, _: Source) -> dict[int, Decimal]:
    # Unlike those of perps, these contexts do not line up with the universe.
    contexts = map(_SpotContext.model_validate, body[1])
    # Without a mid the book is empty, and the mark is whatever it last was.
    marks = {context.coin: context.mark_px for context in contexts if context.mid_px}
    return {
        pair.tokens[0]: marks[pair.name]
        for pair in map(_SpotPair.model_validate, body[0]["universe"])
        if pair.tokens[1] == USDC_TOKEN and pair.name in marks
    }

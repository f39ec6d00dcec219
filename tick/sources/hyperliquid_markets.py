"""Hyperliquid's API client, and its markets: dexes, order books, funding and spot prices."""

import asyncio
import json
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Annotated, Any, TypeVar

from async_lru import alru_cache
from pydantic import AwareDatetime, Field

from tick.domain.figure import Source
from tick.domain.perp import MAIN_DEX, BookSide, FundingHistory, OrderBook, Perp, PriceLevel
from tick.sources.base import ApiModel, Number, Price, Sources
from tick.sources.errors import UpstreamError
from tick.sources.transport import Reply, Request

T = TypeVar("T")
_WEIGHTS = {"l2Book": 2, "clearinghouseState": 2, "spotClearinghouseState": 2, "userRole": 60}
_DEFAULT_WEIGHT = 20
_ROWS_PER_WEIGHT = 20
_HISTORIES = {"userFills", "fundingHistory", "userNonFundingLedgerUpdates"}
# Hyperliquid allows 1,200 a minute. The rest is for retries and for rows, charged afterwards.
_WEIGHT_PER_MINUTE = 1_100
# Histories stop sooner, so that prices and positions still get through.
_WEIGHT_FOR_HISTORIES = 700
USDC_TOKEN = 0
_LEVELS_PER_SIDE = 20
# A week of hourly rows fits in one page.
_FUNDING_WINDOW = timedelta(days=7)


class _Dex(ApiModel):
    name: str
    asset_to_streaming_oi_cap: tuple[tuple[str, Any], ...] = ()


class _Listing(ApiModel):
    name: str
    max_leverage: int
    is_delisted: bool = False


class _PerpMeta(ApiModel):
    universe: list[_Listing]
    collateral_token: int = USDC_TOKEN


class _AssetContext(ApiModel):
    mark_px: Price
    oracle_px: Price
    prev_day_px: Price
    funding: Number
    open_interest: Price
    day_ntl_vlm: Price


class _Level(ApiModel):
    px: Annotated[Price, Field(gt=0)]
    sz: Price


class _L2Book(ApiModel):
    levels: tuple[list[_Level], list[_Level]]


class _FundingRow(ApiModel):
    time: AwareDatetime
    funding_rate: Number


class _SpotPair(ApiModel):
    name: str
    tokens: tuple[int, int]


class _SpotContext(ApiModel):
    coin: str
    mark_px: Price
    mid_px: Price | None = None


class HyperliquidInfo:
    """Calls Hyperliquid's one endpoint, within its limit on request weight per minute."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._spent = 0

    async def ask(self, kind: str, read: Callable[[Any, Source], T], **fields: str | int) -> T:
        upstream = self._sources.upstream("hyperliquid", "Hyperliquid")
        weight = _WEIGHTS.get(kind, _DEFAULT_WEIGHT)
        limit = _WEIGHT_FOR_HISTORIES if kind in _HISTORIES else _WEIGHT_PER_MINUTE
        if self._spent + weight > limit:
            raise UpstreamError(
                "Tick has used up what Hyperliquid lets it ask for now", "Try again in a minute."
            )
        self._spend(weight)
        request = Request(upstream, "/info", body=json.dumps({"type": kind, **fields}))
        parsed, rows = await self._sources.transport.fetch(
            request, partial(self._parse, kind, read)
        )
        self._spend(rows // _ROWS_PER_WEIGHT)
        return parsed

    def _parse(self, kind: str, read: Callable[[Any, Source], T], reply: Reply) -> tuple[T, int]:
        """Return the parsed reply, and the number of rows that Hyperliquid charges for."""
        # This is its answer to an unknown name, which no retry would change.
        if reply.status == 500 and reply.body.strip() == b"null":
            raise UpstreamError("Hyperliquid has no record of it")
        reply.raise_for_status()
        body = reply.json()
        source = Source(upstream="Hyperliquid", time=datetime.now(UTC))
        return read(body, source), len(body) if kind in _HISTORIES else 0

    def _spend(self, weight: int) -> None:
        self._spent += weight
        if weight > 0:
            asyncio.get_running_loop().call_later(60, self._spend, -weight)


class HyperliquidMarkets:
    def __init__(self, sources: Sources) -> None:
        self._info = sources.client(HyperliquidInfo)
        self.dexes = alru_cache(ttl=600)(self._dexes)
        self.perps = alru_cache(ttl=5)(self._perps)
        self.recent_perps = alru_cache(ttl=60)(self._recent_perps)
        self.book = alru_cache(ttl=2)(self._book)
        self.funding = alru_cache(ttl=600)(self._funding)
        self.spot_prices = alru_cache(ttl=60)(self._spot_prices)

    async def _dexes(self) -> dict[str, tuple[str, ...]]:
        """Return each dex's capped markets. One request gets them, and most markets are capped."""
        return await self._info.ask("perpDexs", _dexes)

    async def _perps(self, dex: str) -> tuple[Perp, ...]:
        return await self._info.ask("metaAndAssetCtxs", _perps, dex=dex)

    async def _recent_perps(self, dex: str) -> tuple[Perp, ...]:
        """`perps` with a longer cache, since a scan of every dex costs too much to repeat often."""
        return await self.perps(dex)

    async def _book(self, name: str, *, grouped: bool) -> OrderBook:
        """Read the order book. Grouped levels reach further into it than the best ones do."""
        fields = {"nSigFigs": 3} if grouped else {}
        return await self._info.ask("l2Book", _book, coin=name, **fields)

    async def _funding(self, name: str) -> FundingHistory:
        start = milliseconds(datetime.now(UTC) - _FUNDING_WINDOW)
        return await self._info.ask("fundingHistory", _funding, coin=name, startTime=start)

    async def _spot_prices(self) -> dict[int, Decimal]:
        """Return the spot prices in USDC, by token index."""
        return await self._info.ask("spotMetaAndAssetCtxs", _spot_prices)


def milliseconds(time: datetime) -> int:
    return int(time.timestamp()) * 1_000


def _dexes(body: Any, _: Source) -> dict[str, tuple[str, ...]]:
    dexes = [_Dex.model_validate(dex) for dex in body if dex is not None]
    capped = {dex.name: tuple(name for name, _ in dex.asset_to_streaming_oi_cap) for dex in dexes}
    return {MAIN_DEX: (), **capped}


def _perps(body: Any, source: Source) -> tuple[Perp, ...]:
    meta, contexts = _PerpMeta.model_validate(body[0]), map(_AssetContext.model_validate, body[1])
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
        # The two lists are matched by position, so they cannot be trusted if their lengths differ.
        for listing, context in zip(meta.universe, contexts, strict=True)
    )


def _book(body: Any, source: Source) -> OrderBook:
    if body is None:
        raise UpstreamError("Hyperliquid has no order book for it")
    bids, asks = (
        BookSide([PriceLevel(level.px, level.sz) for level in side], len(side) >= _LEVELS_PER_SIDE)
        for side in _L2Book.model_validate(body).levels
    )
    return OrderBook(source, bids, asks)


def _funding(body: Any, source: Source) -> FundingHistory:
    payments = map(_FundingRow.model_validate, body)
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

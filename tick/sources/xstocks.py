"""The xStocks issuer's own list of its tokens, and its share prices."""

import asyncio
import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import TypeVar

from async_lru import alru_cache
from pydantic import ValidationInfo, field_validator

from tick.config.chain import Chain
from tick.config.fields import canonical_address
from tick.domain.figure import Source
from tick.domain.stock import SYMBOL_PATTERN, Issuer, SharePrice, Stock
from tick.sources.base import ApiModel, Price, Sources
from tick.sources.errors import UpstreamError
from tick.sources.transport import Reply, Request, malformed_reply

T = TypeVar("T")

NETWORKS = {
    None: "Solana",
    1: "Ethereum",
    56: "BinanceSmartChain",
    8453: "Base",
    42161: "Arbitrum",
}
"""The issuer's name for each chain id. Solana has no id."""
SOLANA_DECIMALS = 8
_EVM_DECIMALS = 18
_LIST_SECONDS = 3_600
_ASSET_SECONDS = 15
# The list gives no page count, so pages are asked for several at a time until one is the last.
_PAGES_AT_ONCE = 8
_MAX_PAGES = 64


class _Deployment(ApiModel):
    network: str
    address: str

    @field_validator("address")
    @classmethod
    def _canonical(cls, address: str, info: ValidationInfo) -> str:
        read = info.data.get("network") in NETWORKS.values()
        return canonical_address(address) if read else address


class _Trading(ApiModel):
    is_trading_halted: bool | None = None
    open_now: bool | None = None


class _Underlying(ApiModel):
    listing_country: str | None = None


class _Asset(ApiModel):
    symbol: str
    name: str
    is_trading_halted: bool | None = None
    trading: _Trading | None = None
    underlying: _Underlying | None = None
    deployments: tuple[_Deployment, ...] = ()

    @property
    def halted(self) -> bool | None:
        """Whether either of the issuer's two halt flags is set, since they can disagree."""
        return (self.trading and self.trading.is_trading_halted) or self.is_trading_halted


class _PageInfo(ApiModel):
    has_next_page: bool


class _AssetPage(ApiModel):
    nodes: list[_Asset]
    page: _PageInfo


class _PriceData(ApiModel):
    quote: Price | None


class XStocks:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._assets = alru_cache(ttl=_LIST_SECONDS)(self._all_assets)
        self.stocks = alru_cache(ttl=_LIST_SECONDS)(self._stocks)

    async def stock(self, chain: Chain, symbol: str) -> Stock | None:
        """Look up one stock with one request, where the whole list would take many."""
        if not re.fullmatch(SYMBOL_PATTERN, symbol):
            return None
        asset = await self._get(f"/{symbol}", _asset)
        return next(iter(_deployed([asset] if asset else [], chain)), None)

    async def price(self, symbol: str) -> SharePrice:
        asset, quote = await asyncio.gather(
            self._get(f"/{symbol}", _asset),
            self._get(f"/{symbol}/price-data", _price),
            return_exceptions=True,
        )
        if isinstance(asset, BaseException):
            raise asset
        if asset is None:
            raise UpstreamError("xStocks no longer lists it", "Check it with the issuer.")
        closed = asset.trading is not None and asset.trading.open_now is False
        # The price call is slow outside trading hours, and must not hide a halt when it fails.
        if isinstance(quote, BaseException) and not (closed or asset.halted):
            raise quote
        # The price names no currency, which only a listing in the United States settles.
        dollars = asset.underlying is None or asset.underlying.listing_country in (None, "US")
        price = quote.quote if isinstance(quote, _PriceData) and dollars else None
        return SharePrice(_source(), price or None, asset.halted, closed)

    async def _stocks(self, chain: Chain) -> tuple[Stock, ...]:
        return _deployed(await self._assets(), chain)

    async def _all_assets(self) -> list[_Asset]:
        assets: list[_Asset] = []
        for first in range(0, _MAX_PAGES, _PAGES_AT_ONCE):
            numbers = range(first, first + _PAGES_AT_ONCE)
            for page in await asyncio.gather(*map(self._page, numbers), return_exceptions=True):
                if isinstance(page, BaseException):
                    raise page
                assets += page.nodes
                if not page.page.has_next_page and assets:
                    return assets
        raise malformed_reply("xStocks")

    async def _page(self, number: int) -> _AssetPage:
        request = self._request("", ("page", str(number)), ("pageSize", "100"))
        return await self._sources.transport.fetch(request, _page)

    async def _get(self, path: str, parse: Callable[[Reply], T]) -> T:
        return await self._sources.transport.fetch(
            self._request(path), parse, cache_seconds=_ASSET_SECONDS
        )

    def _request(self, path: str, *query: tuple[str, str]) -> Request:
        upstream = self._sources.upstream("xstocks", "xStocks")
        return Request(upstream, f"/api/v2/public/assets{path}", query)


def _deployed(assets: Iterable[_Asset], chain: Chain) -> tuple[Stock, ...]:
    source = _source()
    return tuple(
        Stock(
            source,
            Issuer.XSTOCKS,
            chain.name,
            deployment.address,
            asset.symbol,
            asset.name.removesuffix(" xStock"),
            SOLANA_DECIMALS if chain.family == "solana" else _EVM_DECIMALS,
        )
        for asset in assets
        for deployment in asset.deployments
        if deployment.network == NETWORKS[chain.chain_id]
        and re.fullmatch(SYMBOL_PATTERN, asset.symbol)
    )


def _source() -> Source:
    return Source(upstream="xStocks", time=datetime.now(UTC))


def _page(reply: Reply) -> _AssetPage:
    reply.raise_for_status()
    return _AssetPage.model_validate(reply.json())


def _asset(reply: Reply) -> _Asset | None:
    if reply.status == 404:
        return None
    reply.raise_for_status()
    return _Asset.model_validate(reply.json())


def _price(reply: Reply) -> _PriceData:
    reply.raise_for_status()
    return _PriceData.model_validate(reply.json())

"""Robinhood's own list of its stock tokens, and its share prices."""

import re
from datetime import UTC, datetime
from typing import Annotated

from async_lru import alru_cache
from pydantic import AwareDatetime, BeforeValidator, Field

from tick.config.chain import Chain
from tick.config.fields import EvmAddress
from tick.domain.figure import Source
from tick.domain.stock import SYMBOL_PATTERN, Issuer, Multiplier, SharePrice, Stock
from tick.sources.base import ApiModel, Price, Sources
from tick.sources.errors import UpstreamError
from tick.sources.transport import Reply, Request

CHAIN_ID = 4663
_LIST_SECONDS = 600
_PRICE_SECONDS = 5
_IS_ACTIVE = {"ASSET_STATUS_ACTIVE": True, "ASSET_STATUS_INACTIVE": False}
_BLANK_IS_NONE = BeforeValidator(lambda text: text or None)


class _TokenDeployment(ApiModel):
    contract_address: EvmAddress
    chain_id: int


class _StockAsset(ApiModel):
    token_symbol: str
    token_name: str
    token_decimals: int = Field(default=18, ge=0, le=36)
    deployments: tuple[_TokenDeployment, ...] = ()
    current_multiplier: Annotated[Price | None, _BLANK_IS_NONE] = None
    pending_multiplier: Annotated[Price | None, _BLANK_IS_NONE] = None
    pending_multiplier_effective_time: Annotated[AwareDatetime | None, _BLANK_IS_NONE] = None
    status: str


class _StockAssets(ApiModel):
    # An empty list would make every real token look like a copy.
    assets: list[_StockAsset] = Field(min_length=1)


class _Quote(ApiModel):
    bid: Annotated[Price | None, _BLANK_IS_NONE] = None
    ask: Annotated[Price | None, _BLANK_IS_NONE] = None
    currency: str = "USD"
    is_trading_halt: bool | None = None
    generated_at: AwareDatetime


class Robinhood:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self.stocks = alru_cache(ttl=_LIST_SECONDS)(self._stocks)

    async def price(self, symbol: str) -> SharePrice:
        return await self._sources.transport.fetch(
            self._request(f"prices/{symbol}"), _price, cache_seconds=_PRICE_SECONDS
        )

    async def _stocks(self, chain: Chain) -> tuple[Stock, ...]:
        assets = await self._sources.transport.fetch(self._request("assets"), _assets)
        source = Source(upstream="Robinhood", time=datetime.now(UTC))
        return tuple(
            _stock(asset, chain.name, deployment.contract_address, source)
            for asset in assets
            for deployment in asset.deployments
            if deployment.chain_id == chain.chain_id
            and re.fullmatch(SYMBOL_PATTERN, asset.token_symbol)
        )

    def _request(self, path: str) -> Request:
        return Request(self._sources.upstream("robinhood", "Robinhood"), f"/rhj/{path}")


def _assets(reply: Reply) -> list[_StockAsset]:
    reply.raise_for_status()
    return _StockAssets.model_validate(reply.json()).assets


def _stock(asset: _StockAsset, chain: str, address: str, source: Source) -> Stock:
    pending = (asset.pending_multiplier or None, asset.pending_multiplier_effective_time)
    current = asset.current_multiplier
    return Stock(
        source,
        Issuer.ROBINHOOD,
        chain,
        address,
        asset.token_symbol,
        asset.token_name.removesuffix(" • Robinhood Token"),
        asset.token_decimals,
        active=_IS_ACTIVE.get(asset.status),
        multiplier=Multiplier(source, current, *pending) if current else None,
    )


def _price(reply: Reply) -> SharePrice:
    if reply.status != 404:
        reply.raise_for_status()
    if reply.status == 404 or "quotes" not in (body := reply.json()):
        raise UpstreamError("Robinhood has no price for it", "Check it in Robinhood's app.")
    quote = _Quote.model_validate(body["quotes"][0])
    bid, ask = (quote.bid, quote.ask) if quote.currency == "USD" else (None, None)
    return SharePrice(
        Source(upstream="Robinhood", time=quote.generated_at),
        (bid + ask) / 2 if bid and ask else None,
        quote.is_trading_halt,
        bid=bid or None,
        ask=ask or None,
    )

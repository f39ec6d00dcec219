"""0x's indicative prices, on EVM chains and on Solana. Its instructions are never kept."""

import json
from datetime import UTC, datetime
from decimal import Decimal
from functools import partial
from typing import Annotated

from pydantic import Field

from tick.config.chain import Chain
from tick.domain.amounts import share
from tick.domain.figure import Source
from tick.domain.quote import NATIVE, NoRoute, Quote, Refused, kept
from tick.domain.sale import Tax
from tick.domain.unread import UnreadableError
from tick.sources.base import ApiModel, Number, RawAmount, Sources
from tick.sources.errors import UpstreamError
from tick.sources.transport import Reply, Request

_EVM_NATIVE = "0x" + "e" * 40
_SOLANA_NATIVE = "So11111111111111111111111111111111111111111"
# Solana has no quote-only call, and this is the taker that 0x's own command line quotes with.
_PLACEHOLDER_TAKER = "11111111111111111111111111111112"

_NO_ROUTE = NoRoute("0x found no route")
_UNSUPPORTED = NoRoute("0x does not support a token in this swap")
_LEGAL = Refused("0x refuses to quote it on legal grounds")
_ERROR_CODES: dict[str, NoRoute | Refused] = {
    **dict.fromkeys(("NO_POOLS_FOUND", "ROUTING_FAILED", "TOKEN_NOT_FOUND"), _NO_ROUTE),
    **dict.fromkeys(("TOKEN_NOT_SUPPORTED", "TOKEN_HAS_UNSUPPORTED_EXTENSIONS"), _UNSUPPORTED),
    **dict.fromkeys(
        (
            "BUY_TOKEN_NOT_AUTHORIZED_FOR_TRADE",
            "SELL_TOKEN_NOT_AUTHORIZED_FOR_TRADE",
            "TAKER_NOT_AUTHORIZED_FOR_TRADE",
            "XSTOCKS_NOT_AUTHORIZED",
            "XSTOCK_NOT_SUPPORTED",
            "TOKEN_BLOCKED",
        ),
        _LEGAL,
    ),
}
_BasisPoints = Annotated[Number, Field(ge=0, le=10_000)]


class _Taxes(ApiModel):
    buy_tax_bps: _BasisPoints | None = None
    sell_tax_bps: _BasisPoints | None = None
    transfer_tax_bps: _BasisPoints | None = None

    def as_tax(self, source: Source) -> Tax:
        rates = (self.buy_tax_bps, self.sell_tax_bps, self.transfer_tax_bps)
        buy, sell, transfer = (None if bps is None else bps / 100 for bps in rates)
        return Tax(source, buy, sell, transfer)


class _TokenMetadata(ApiModel):
    buy_token: _Taxes = Field(default_factory=_Taxes)
    sell_token: _Taxes = Field(default_factory=_Taxes)


class _Fee(ApiModel):
    amount: RawAmount
    token: str


class _Fees(ApiModel):
    zero_ex_fee: _Fee | None = None


class _RouteFill(ApiModel):
    source: str


class _PriceRoute(ApiModel):
    fills: list[_RouteFill]


class _PriceReply(ApiModel):
    sell_amount: RawAmount
    buy_amount: RawAmount
    block_number: int | None = None
    total_network_fee: RawAmount | None = None
    route: _PriceRoute
    fees: _Fees | None = None
    token_metadata: _TokenMetadata = Field(default_factory=_TokenMetadata)


class _RouteLeg(ApiModel):
    dex_label: str


class _Instructions(ApiModel):
    amount_out: RawAmount
    route_plan: list[_RouteLeg]


class ZeroX:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._key = sources.settings.environment.zerox_api_key

    @property
    def available(self) -> bool:
        return self._key is not None and self._sources.has("zerox")

    async def quote(
        self, chain: Chain, sell: str, buy: str, amount: int
    ) -> Quote | NoRoute | Refused:
        """Quote a swap, where either side may be `NATIVE`. A failure raises `UnreadableError`."""
        if self._key is None:
            raise UnreadableError("0x needs a key", "The operator can set ZEROX_API_KEY.")
        headers = {"0x-api-key": self._key.get_secret_value(), "0x-version": "v2"}
        upstream = self._sources.upstream("zerox", "0x", headers)
        native = _SOLANA_NATIVE if chain.family == "solana" else _EVM_NATIVE
        sell, buy = (native if token == NATIVE else token for token in (sell, buy))
        if chain.family == "solana":
            body = {
                "token_in": sell,
                "token_out": buy,
                "amount_in": amount,
                "taker": _PLACEHOLDER_TAKER,
            }
            text = json.dumps(body | {"transaction_version": "v1"})
            request = Request(upstream, "/solana/swap-instructions", body=text)
            return await self._sources.transport.fetch(request, partial(_solana_quote, amount))
        query = {
            "chainId": str(chain.chain_id),
            "sellToken": sell,
            "buyToken": buy,
            "sellAmount": str(amount),
        }
        request = Request(upstream, "/swap/allowance-holder/price", tuple(query.items()))
        return await self._sources.transport.fetch(request, partial(_evm_quote, sell, buy))


def _evm_quote(sell: str, buy: str, reply: Reply) -> Quote | NoRoute | Refused:
    if answer := _declined(reply, "name"):
        return answer
    body = reply.json()
    if body["liquidityAvailable"] is False:
        return _NO_ROUTE
    price = _PriceReply.model_validate(body)
    source = Source(upstream="0x", block=price.block_number, time=datetime.now(UTC))
    untaxed = Tax(source, Decimal(0), Decimal(0), Decimal(0))
    sold = untaxed if sell == _EVM_NATIVE else price.token_metadata.sell_token.as_tax(source)
    bought = untaxed if buy == _EVM_NATIVE else price.token_metadata.buy_token.as_tax(source)
    known = sold.sell is not None and bought.buy is not None
    return Quote(
        source,
        price.sell_amount,
        price.buy_amount,
        tuple(dict.fromkeys(fill.source for fill in price.route.fills)),
        tax=100 * (1 - kept(sold.sell, bought.buy)) if known else None,
        service_fee=_service_fee(price, sell, buy),
        network_fee=price.total_network_fee,
        sold_token_tax=sold,
        bought_token_tax=bought,
    )


def _service_fee(price: _PriceReply, sell: str, buy: str) -> Decimal | None:
    if price.fees is None:
        return None
    fee = price.fees.zero_ex_fee
    if fee is None or not fee.amount:
        return Decimal(0)
    whole = {sell: price.sell_amount, buy: price.buy_amount + fee.amount}.get(fee.token.lower())
    return share(fee.amount, whole) if whole else None


def _solana_quote(amount: int, reply: Reply) -> Quote | NoRoute | Refused:
    if answer := _declined(reply, "code"):
        return answer
    swap = _Instructions.model_validate(reply.json())
    route = tuple(dict.fromkeys(leg.dex_label for leg in swap.route_plan))
    return Quote(Source(upstream="0x", time=datetime.now(UTC)), amount, swap.amount_out, route)


def _declined(reply: Reply, code_field: str) -> NoRoute | Refused | None:
    """Return what a known error code means, or None for a success. Other errors raise."""
    if reply.status in (400, 403, 422) and reply.body.lstrip().startswith(b"{"):
        code = reply.json().get(code_field)
        if code == "TOKEN_GRADUATED":
            raise UpstreamError("0x has not caught up with the token's move to a pool", retry_in=0)
        if code in _ERROR_CODES:
            return _ERROR_CODES[code]
    reply.raise_for_status()
    return None

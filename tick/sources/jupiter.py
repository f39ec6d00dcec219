"""Jupiter's quotes on Solana. No taker is sent, so no transaction is built."""

from datetime import UTC, datetime

from tick.config.chain import SOLANA
from tick.domain.figure import Source
from tick.domain.quote import NATIVE, NoRoute, Quote
from tick.sources.base import ApiModel, Number, Price, RawAmount, Sources
from tick.sources.transport import Reply, Request, Upstream

_NO_ROUTE_WORDS = (
    b"failed to get quotes",
    b"no_routes_found",
    b"could_not_find_any_route",
    b"token_not_tradable",
)


class _SwapInfo(ApiModel):
    label: str


class _RouteStep(ApiModel):
    swap_info: _SwapInfo


class _Order(ApiModel):
    in_amount: RawAmount
    out_amount: RawAmount
    in_usd_value: Price | None = None
    out_usd_value: Price | None = None
    price_impact: Number | None = None
    """Percent, negative for a loss."""
    fee_bps: Price | None = None
    route_plan: tuple[_RouteStep, ...] = ()


class Jupiter:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    @property
    def available(self) -> bool:
        return self._sources.has("jupiter")

    async def quote(self, sell: str, buy: str, amount: int) -> Quote | NoRoute:
        """Quote a swap, where either side may be `NATIVE`. A failure raises `UnreadableError`."""
        wrapped = str(self._sources.settings.chains[SOLANA].wrapped_native)
        sell, buy = (wrapped if mint == NATIVE else mint for mint in (sell, buy))
        request = Request(
            jupiter_upstream(self._sources),
            "/swap/v2/order",
            (("inputMint", sell), ("outputMint", buy), ("amount", str(amount))),
        )
        return await self._sources.transport.fetch(request, _quote)


def jupiter_upstream(sources: Sources) -> Upstream:
    key = sources.settings.environment.jupiter_api_key
    headers = {"x-api-key": key.get_secret_value()} if key else {}
    return sources.upstream("jupiter", "Jupiter", headers)


def _quote(reply: Reply) -> Quote | NoRoute:
    if reply.status == 400 and any(words in reply.body.lower() for words in _NO_ROUTE_WORDS):
        return NoRoute("Jupiter found no route")
    reply.raise_for_status()
    order = _Order.model_validate(reply.json())
    return Quote(
        Source(upstream="Jupiter", time=datetime.now(UTC)),
        order.in_amount,
        order.out_amount,
        tuple(dict.fromkeys(step.swap_info.label for step in order.route_plan)),
        price_impact=None if order.price_impact is None else -order.price_impact,
        service_fee=None if order.fee_bps is None else order.fee_bps / 100,
        # Jupiter sends zero when it has no price.
        usd_in=order.in_usd_value or None,
        usd_out=order.out_usd_value or None,
    )

"""One address on Hyperliquid: positions, balances, history and fills."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

from async_lru import alru_cache
from pydantic import AwareDatetime

from tick.domain.figure import Source
from tick.domain.perp_account import (
    BridgeTotals,
    DexAccount,
    EquitySample,
    Fills,
    Performance,
    PerpPosition,
    SpotBalance,
    measure_performance,
)
from tick.domain.unread import UnreadableError
from tick.sources.base import ApiModel, Number, Price, Sources
from tick.sources.hyperliquid_markets import (
    USDC_TOKEN,
    HyperliquidInfo,
    HyperliquidMarkets,
    milliseconds,
)

_FILLS_PER_RESPONSE = 2_000
_ROWS_PER_PAGE = 500
_TRANSFER_WINDOW = timedelta(days=30)
_IS_UNIFIED = {
    "unifiedAccount": True,
    "portfolioMargin": True,
    "disabled": False,
    "default": False,
    # Its USDC stays on the main dex, and the other dexes draw on it there.
    "dexAbstraction": False,
}
_IS_ISOLATED = {"isolated": True, "cross": False}


class _Leverage(ApiModel):
    type: str
    value: int


class _Funding(ApiModel):
    since_open: Number


class _PerpPosition(ApiModel):
    coin: str
    szi: Number
    entry_px: Price | None = None
    position_value: Price
    unrealized_pnl: Number
    return_on_equity: Number
    liquidation_px: Number | None = None
    leverage: _Leverage
    cum_funding: _Funding | None = None


class _MarginSummary(ApiModel):
    account_value: Number


class _AssetPosition(ApiModel):
    position: _PerpPosition


class _ClearinghouseState(ApiModel):
    margin_summary: _MarginSummary
    withdrawable: Number
    asset_positions: list[_AssetPosition]


class _Balance(ApiModel):
    coin: str
    token: int | None = None
    total: Number


class _History(ApiModel):
    account_value_history: list[tuple[AwareDatetime, Number]]
    pnl_history: list[tuple[AwareDatetime, Number]]


class _Liquidation(ApiModel):
    liquidated_user: str | None = None


class _Fill(ApiModel):
    coin: str
    px: Price
    sz: Price
    time: AwareDatetime
    closed_pnl: Number
    fee: Number
    fee_token: str = "USDC"
    liquidation: _Liquidation | None = None


class _BridgeTransfer(ApiModel):
    usdc: Number


class HyperliquidAccounts:
    def __init__(self, sources: Sources) -> None:
        self._info = sources.client(HyperliquidInfo)
        self._markets = sources.client(HyperliquidMarkets)
        self.is_unified = alru_cache(ttl=60)(self._is_unified)
        self.performance = alru_cache(ttl=60)(self._performance)
        self.fills = alru_cache(ttl=60)(self._fills)
        self.transfers = alru_cache(ttl=60)(self._transfers)
        self.role = alru_cache(ttl=600)(self._role)

    async def on_dex(self, user: str, dex: str) -> DexAccount:
        return await self._info.ask("clearinghouseState", partial(_state, dex), user=user, dex=dex)

    async def spot(self, user: str) -> list[SpotBalance]:
        source, balances = await self._info.ask("spotClearinghouseState", _balances, user=user)
        prices: dict[int | None, Decimal] = {USDC_TOKEN: Decimal(1)}
        if any(balance.token not in (USDC_TOKEN, None) for balance in balances):
            prices.update((await self._markets.spot_prices()).items())
        return [
            SpotBalance(
                source,
                balance.coin,
                balance.total,
                balance.total * prices[balance.token] if balance.token in prices else None,
            )
            for balance in balances
        ]

    async def _is_unified(self, user: str) -> bool:
        """Whether spot balances are the collateral, so that each dex's equity means little."""
        mode = await self._info.ask("userAbstraction", lambda body, _: str(body), user=user)
        if mode not in _IS_UNIFIED:
            raise UnreadableError(
                "the account is in a margin mode that Tick does not know",
                "See its value in Hyperliquid's app.",
            )
        return _IS_UNIFIED[mode]

    async def _performance(self, user: str) -> dict[str, Performance]:
        """Return the performance over each period, keyed by Hyperliquid's name for it."""
        return await self._info.ask("portfolio", _performance, user=user)

    async def _fills(self, user: str) -> Fills:
        return await self._info.ask("userFills", partial(_fills, user), user=user)

    async def _transfers(self, user: str) -> BridgeTotals:
        start = milliseconds(datetime.now(UTC) - _TRANSFER_WINDOW)
        kind = "userNonFundingLedgerUpdates"
        return await self._info.ask(kind, _transfers, user=user, startTime=start)

    async def _role(self, user: str) -> str:
        """Return the address's role. The text is untrusted: match it, but never show it."""
        return await self._info.ask("userRole", lambda body, _: str(body["role"]), user=user)


def _state(dex: str, body: Any, source: Source) -> DexAccount:
    state = _ClearinghouseState.model_validate(body)
    held = [entry.position for entry in state.asset_positions if entry.position.szi]
    positions = [
        PerpPosition(
            source,
            position.coin,
            position.szi,
            position.entry_px,
            position.position_value,
            position.unrealized_pnl,
            position.return_on_equity * 100,
            position.leverage.value,
            _IS_ISOLATED.get(position.leverage.type),
            price if (price := position.liquidation_px) and price > 0 else None,
            position.cum_funding.since_open if position.cum_funding else None,
        )
        for position in held
    ]
    equity = state.margin_summary.account_value
    return DexAccount(source, dex, equity, state.withdrawable, positions)


def _balances(body: Any, source: Source) -> tuple[Source, list[_Balance]]:
    balances = map(_Balance.model_validate, body["balances"])
    return source, [balance for balance in balances if balance.total]


def _performance(body: Any, source: Source) -> dict[str, Performance]:
    periods = {}
    for period, series in body:
        history = _History.model_validate(series)
        pnl = dict(history.pnl_history)
        samples = [
            EquitySample(time, value, pnl[time]) for time, value in history.account_value_history
        ]
        if performance := measure_performance(source, samples):
            periods[period] = performance
    return periods


def _fills(user: str, body: Any, source: Source) -> Fills:
    # Spot pairs are "@1" or "PURR/USDC", and outcomes "#10".
    fills = [
        fill
        for fill in map(_Fill.model_validate, body)
        if not fill.coin.startswith(("@", "#")) and "/" not in fill.coin
    ]
    fees: defaultdict[str, Decimal] = defaultdict(Decimal)
    for fill in fills:
        fees[fill.fee_token] += fill.fee
    # The other side of a liquidation carries the same object.
    victims = [fill.liquidation.liquidated_user or "" for fill in fills if fill.liquidation]
    return Fills(
        source,
        len(fills),
        min((fill.time for fill in fills), default=None),
        len(body) >= _FILLS_PER_RESPONSE,
        sum((fill.px * fill.sz for fill in fills), Decimal(0)),
        sum((fill.closed_pnl for fill in fills), Decimal(0)),
        dict(fees),
        sum(victim.lower() == user for victim in victims),
    )


def _transfers(body: Any, source: Source) -> BridgeTotals:
    if len(body) >= _ROWS_PER_PAGE:
        raise UnreadableError("there are more transfers than Hyperliquid lists at once", "")
    totals: defaultdict[str, Decimal] = defaultdict(Decimal)
    for delta in (row["delta"] for row in body):
        if delta["type"] in ("deposit", "withdraw"):
            totals[delta["type"]] += _BridgeTransfer.model_validate(delta).usdc
    return BridgeTotals(source, totals["deposit"], totals["withdraw"])

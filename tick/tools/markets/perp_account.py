"""Reads a Hyperliquid account, and turns it into figures and rows."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from tick.domain.figure import Figure, Source
from tick.domain.perp import MAIN_DEX, market_subject
from tick.domain.perp_account import (
    BridgeTotals,
    DexAccount,
    Fills,
    Performance,
    PerpPosition,
    SpotBalance,
)
from tick.domain.result import Row
from tick.domain.unread import Unread
from tick.sources.base import Sources
from tick.sources.deadline import Deadline
from tick.sources.hyperliquid_accounts import HyperliquidAccounts
from tick.sources.hyperliquid_markets import HyperliquidMarkets
from tick.tools.shared.rows import row_about, rows_of

_PERIODS = {"day": "in a day", "week": "in a week", "month": "in a month", "allTime": "in all"}
_LEADING_FIGURES = (
    "account_value_usd",
    "leverage",
    "unrealized_pnl_usd",
    "funding_paid_usd",
    "return",
    "drawdown",
    "volatility",
)


@dataclass(frozen=True)
class DexAccounts:
    """An address's accounts on the dexes that answered."""

    dexes: list[DexAccount]
    unread: Unread | None
    """Why a dex is missing, in which case no total can be given."""

    @property
    def positions(self) -> list[PerpPosition]:
        """The open positions on all dexes, largest first."""
        held = (position for dex in self.dexes for position in dex.positions)
        return sorted(held, key=lambda position: -position.value_usd)

    @property
    def equity_usd(self) -> Decimal:
        return sum((dex.equity_usd for dex in self.dexes), Decimal(0))


@dataclass(frozen=True)
class AccountFacts:
    holdings: DexAccounts
    unified: bool | Unread
    """Whether the spot balances are the collateral, as under unified or portfolio margin."""
    spot: list[SpotBalance] | Unread
    performance: dict[str, Performance] | Unread
    fills: Fills | Unread
    transfers: BridgeTotals | Unread
    role: str | None
    """The kind of address. It is read only if there are no positions, which it may explain."""


async def read_account(sources: Sources, user: str, deadline: Deadline) -> AccountFacts:
    """Read every part of the account at once, asking for the positions first."""
    accounts = sources.client(HyperliquidAccounts)
    holdings, unified, spot, performance, fills, transfers = await asyncio.gather(
        _read_dexes(sources, user, deadline),
        deadline.read(accounts.is_unified(user)),
        deadline.read(accounts.spot(user)),
        deadline.read(accounts.performance(user)),
        deadline.read(accounts.fills(user)),
        deadline.read(accounts.transfers(user)),
    )
    empty = not (holdings.positions or holdings.unread)
    role = await deadline.read(accounts.role(user)) if empty else None
    known_role = None if isinstance(role, Unread) else role
    return AccountFacts(holdings, unified, spot, performance, fills, transfers, known_role)


async def _read_dexes(sources: Sources, user: str, deadline: Deadline) -> DexAccounts:
    accounts = sources.client(HyperliquidAccounts)

    async def on_other_dexes() -> list[DexAccount | Unread]:
        dexes = await deadline.read(sources.client(HyperliquidMarkets).dexes())
        if isinstance(dexes, Unread):
            return [dexes]
        others = (accounts.on_dex(user, dex) for dex in dexes if dex != MAIN_DEX)
        return await asyncio.gather(*map(deadline.read, others))

    main, others = await asyncio.gather(
        deadline.read(accounts.on_dex(user, MAIN_DEX)), on_other_dexes()
    )
    answers = [main, *others]
    return DexAccounts(
        [answer for answer in answers if isinstance(answer, DexAccount)],
        next((answer for answer in answers if isinstance(answer, Unread)), None),
    )


def account_figures(facts: AccountFacts) -> dict[str, Figure]:
    """Return the figures, the most important first. A part that was not fully read has no total."""
    figures = {} if facts.holdings.unread else _totals(facts)
    if not isinstance(facts.performance, Unread) and "month" in facts.performance:
        figures |= _without_none(_performance_figures("month", facts.performance["month"]))
    if isinstance(facts.fills, Fills) and facts.fills.since:
        figures |= _fill_figures(facts.fills, facts.fills.since)
    if isinstance(facts.transfers, BridgeTotals):
        moved, source = facts.transfers, facts.transfers.source
        figures["deposited_usd"] = Figure.usd("Bridged in, in a month", moved.deposited_usd, source)
        figures["withdrawn_usd"] = Figure.usd(
            "Bridged out, in a month", moved.withdrawn_usd, source
        )
    return {key: figures[key] for key in _LEADING_FIGURES if key in figures} | figures


async def account_rows(facts: AccountFacts) -> dict[str, list[Row]]:
    rows = {"positions": await rows_of(facts.holdings.positions, _position_row)}
    if not isinstance(facts.performance, Unread):
        rows["performance"] = [
            {"period": period, **_performance_figures(period, facts.performance[period])}
            for period in _PERIODS
            if period in facts.performance
        ]
    if not isinstance(facts.spot, Unread):
        rows["spot"] = await rows_of(sorted(facts.spot, key=lambda b: -(b.usd or 0)), _balance_row)
    if isinstance(fills := facts.fills, Fills):
        rows["fees"] = [
            {
                "token": Figure.name("Fee token", token, fills.source),
                "paid": Figure.amount("Fees on those fills", paid, fills.source),
            }
            for token, paid in fills.fees.items()
        ]
    return rows


def _totals(facts: AccountFacts) -> dict[str, Figure]:
    holdings, positions = facts.holdings, facts.holdings.positions
    source = holdings.dexes[0].source
    spot = None
    if not isinstance(facts.spot, Unread):
        spot = sum(filter(None, (balance.usd for balance in facts.spot)), Decimal(0))
    # With nothing in spot, the collateral can only be on the dexes.
    standard = facts.unified is False or (isinstance(facts.unified, Unread) and facts.spot == [])
    value = holdings.equity_usd if standard else spot if facts.unified is True else None
    notional = sum((position.value_usd for position in positions), Decimal(0))
    funding = [position.funding_paid_usd for position in positions]
    cells = {"account_value_usd": _optional(Figure.usd, "Account value for perps", value, source)}
    if positions:
        leverage = notional / value if value and value > 0 else None
        unrealized = sum(position.unrealized_usd for position in positions)
        paid = None if None in funding else sum(filter(None, funding), Decimal(0))
        cells |= {
            "position_value_usd": Figure.usd("Value of positions", notional, source),
            "leverage": _optional(Figure.amount, "Account leverage", leverage, source),
            "unrealized_pnl_usd": Figure.usd("Unrealized profit", unrealized, source),
            "funding_paid_usd": _optional(
                Figure.usd, "Funding paid on open positions", paid, source
            ),
        }
    cells["positions"] = Figure.count("Open positions", len(positions), source)
    if standard:
        free = sum(dex.withdrawable_usd for dex in holdings.dexes)
        cells["withdrawable_usd"] = Figure.usd("Withdrawable", free, source)
    elif facts.unified is not True:
        cells["perp_equity_usd"] = Figure.usd("Equity on the dexes", holdings.equity_usd, source)
    cells["spot_value_usd"] = _optional(Figure.usd, "Priced spot balances", spot, source)
    return _without_none(cells)


def _position_row(position: PerpPosition) -> Row:
    source, distance = position.source, position.liquidation_distance
    cells: Row = {
        "market": Figure.name("Market", position.market, source),
        "side": "short" if position.size < 0 else "long",
        "size": Figure.amount("Size", abs(position.size), source, precise=True),
        "value_usd": Figure.usd("Position value", position.value_usd, source),
        "entry_price": _optional(_price, "Entry price", position.entry, source),
        "mark_price": _price("Mark price", position.mark, source),
        "unrealized_pnl_usd": Figure.usd("Unrealized profit", position.unrealized_usd, source),
        "return_on_margin": Figure.percent("Return on margin", position.return_on_margin, source),
        "leverage": Figure.count("Leverage setting", position.leverage, source),
        "margin": {True: "isolated", False: "cross", None: None}[position.isolated],
        "liquidation_price": _optional(
            _price, "Liquidation price", position.liquidation_price, source
        ),
        "liquidation_distance": _optional(
            Figure.percent, "Distance to liquidation", distance, source
        ),
        "funding_paid_usd": _optional(
            Figure.usd, "Funding paid", position.funding_paid_usd, source
        ),
    }
    return row_about(market_subject(position.market), cells)


def _performance_figures(period: str, performance: Performance) -> dict[str, Figure | None]:
    span, source = _PERIODS[period], performance.source
    return {
        "return": _optional(Figure.percent, f"Return {span}", performance.total_return, source),
        "pnl_usd": Figure.usd(f"Profit {span}", performance.pnl_usd, source),
        "drawdown": _optional(
            Figure.percent, f"Largest drawdown {span}", performance.drawdown, source
        ),
        "volatility": _optional(
            Figure.percent, f"Annualised volatility {span}", performance.volatility, source
        ),
    }


def _fill_figures(fills: Fills, since: datetime) -> dict[str, Figure]:
    source = fills.source
    return _without_none(
        {
            "fills": Figure.count("Latest perp fills", fills.count, source),
            "fills_since": Figure.time("First of those fills", since, source),
            "fills_volume_usd": Figure.usd("Volume of those fills", fills.volume_usd, source),
            "closed_pnl_usd": Figure.usd(
                "Profit closed by those fills, before fees", fills.closed_pnl_usd, source
            ),
            "fees_usd": _optional(
                Figure.usd, "USDC fees on those fills", fills.fees.get("USDC"), source
            ),
            "liquidated_fills": Figure.count("Fills that liquidated it", fills.liquidated, source),
        }
    )


def _balance_row(balance: SpotBalance) -> Row:
    source = balance.source
    cells: Row = {
        "coin": Figure.name("Spot coin", balance.coin, source),
        "amount": Figure.amount("Spot balance", balance.amount, source),
        "value_usd": _optional(Figure.usd, "Spot value", balance.usd, source),
    }
    return row_about(market_subject(balance.coin), cells)


def _price(label: str, value: Decimal, source: Source) -> Figure:
    return Figure.usd(label, value, source, precise=True)


def _optional(
    make: Callable[[str, Decimal, Source], Figure],
    label: str,
    value: Decimal | None,
    source: Source,
) -> Figure | None:
    return None if value is None else make(label, value, source)


def _without_none(cells: dict[str, Figure | None]) -> dict[str, Figure]:
    return {key: figure for key, figure in cells.items() if figure is not None}

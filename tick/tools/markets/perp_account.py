"""Reads everything about one Hyperliquid account at once, the positions first."""

import asyncio
from dataclasses import dataclass
from decimal import Decimal

from tick.domain.performance import Performance
from tick.domain.perp import MAIN_DEX
from tick.domain.perp_account import DexAccount, Fills, Position, SpotBalance, Transfers
from tick.domain.unread import Unread
from tick.sources.base import Sources
from tick.sources.deadline import Deadline
from tick.sources.hyperliquid_accounts import HyperliquidAccounts
from tick.sources.hyperliquid_markets import HyperliquidMarkets


@dataclass(frozen=True)
class Holdings:
    dexes: list[DexAccount]
    unread: Unread | None
    """Why some dex is missing, so that no total can be given."""

    @property
    def positions(self) -> list[Position]:
        """Largest first."""
        held = (position for dex in self.dexes for position in dex.positions)
        return sorted(held, key=lambda position: -position.value_usd)

    @property
    def equity_usd(self) -> Decimal:
        return sum((dex.equity_usd for dex in self.dexes), Decimal(0))


@dataclass(frozen=True)
class AccountFacts:
    holdings: Holdings
    unified: bool | Unread
    spot: list[SpotBalance] | Unread
    performance: dict[str, Performance] | Unread
    fills: Fills | Unread
    transfers: Transfers | Unread
    role: str | None
    """Read only where there are no positions, which it may explain."""


async def read_account(sources: Sources, user: str, deadline: Deadline) -> AccountFacts:
    accounts = sources.client(HyperliquidAccounts)
    holdings, unified, spot, performance, fills, transfers = await asyncio.gather(
        _holdings(sources, user, deadline),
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


async def _holdings(sources: Sources, user: str, deadline: Deadline) -> Holdings:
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
    return Holdings(
        [answer for answer in answers if isinstance(answer, DexAccount)],
        next((answer for answer in answers if isinstance(answer, Unread)), None),
    )

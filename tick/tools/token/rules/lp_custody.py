"""Who can withdraw a token's liquidity, summed over its pools by their depth."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Self

from tick.domain.amounts import rounded
from tick.domain.figure import Figure, Source
from tick.domain.liquidity import Custody, LpStake, PoolDepth

SHORT_LOCK = timedelta(days=7)
"""A lock that ends sooner protects a buyer too briefly to count."""
_CUSTODIES = {
    Custody.BURNED: ("lp_burned", "Liquidity burned", "is burned"),
    Custody.CURVE: ("lp_on_curve", "Liquidity on the curve", "is held by the launch curve"),
    Custody.LOCKED: ("lp_locked", "Liquidity locked", "is locked"),
    Custody.WITHDRAWABLE: ("lp_withdrawable", "Liquidity withdrawable", "can be withdrawn"),
    Custody.UNKNOWN_CONTRACT: (
        "lp_unknown",
        "Liquidity in unknown contracts",
        "is in unknown contracts",
    ),
}


@dataclass
class CustodyShares:
    """Percentages of all the liquidity."""

    shares: dict[Custody, Decimal] = field(default_factory=lambda: defaultdict(Decimal))
    by_wallet: dict[str, Decimal] = field(default_factory=lambda: defaultdict(Decimal))
    """What each can withdraw now."""
    by_contract: dict[str, Decimal] = field(default_factory=lambda: defaultdict(Decimal))
    locks: list[tuple[datetime, Decimal]] = field(default_factory=list)
    """Those with an end."""
    unlocking: Decimal = Decimal(0)
    """In locks that end within SHORT_LOCK."""

    @classmethod
    def of(cls, pools: Sequence[PoolDepth], now: datetime | None) -> Self:
        """Where no pool has a dollar value, the best one stands for all."""
        total = sum(pool.usd or 0 for pool in pools)
        weights = [(pool.usd or Decimal(0)) / total for pool in pools] if total else [Decimal(1)]
        summed = cls()
        for pool, weight in zip(pools, weights, strict=False):
            for stake in pool.stakes:
                summed._add(stake, stake.share * weight, now)
        return summed

    @property
    def unread(self) -> Decimal:
        return round(max(Decimal(0), 100 - sum(self.shares.values(), Decimal(0))), 6)

    @property
    def lock_end(self) -> datetime | None:
        """When half of what is locked until a date has come free."""
        left = sum(share for _, share in self.locks) / Decimal(2)
        for end, share in sorted(self.locks):
            left -= share
            if left <= 0:
                return end
        return None

    def describe(self, source: Source) -> tuple[str, dict[str, Figure]]:
        """A sentence's template, which is empty where nothing was read."""
        clauses, figures = [], {}
        for kind, exact in sorted(self.shares.items(), key=lambda each: -each[1]):
            key, label, words = _CUSTODIES[kind]
            # Every v2 pool burns a speck of its first LP tokens, which is not worth a clause.
            if share := rounded(exact, 4):
                figures[key] = Figure.percent(label, share, source)
                if kind is Custody.LOCKED:
                    words += " until {lp_locked_until}" if self.locks else " for good"
                clauses.append(f"{{{key}}} {words}")
        if end := self.lock_end:
            figures["lp_locked_until"] = Figure.time("Lock end", end, source)
        return f"Of the liquidity, {' and '.join(clauses)}." if clauses else "", figures

    def _add(self, stake: LpStake, share: Decimal, now: datetime | None) -> None:
        custody = stake.custody
        if custody is Custody.LOCKED and stake.until:
            if now and stake.until <= now:
                custody = Custody.WITHDRAWABLE
            else:
                self.locks.append((stake.until, share))
                if now and stake.until < now + SHORT_LOCK:
                    self.unlocking += share
        self.shares[custody] += share
        if stake.holder and custody is Custody.WITHDRAWABLE:
            self.by_wallet[stake.holder] += share
        if stake.holder and custody is Custody.UNKNOWN_CONTRACT:
            self.by_contract[stake.holder] += share

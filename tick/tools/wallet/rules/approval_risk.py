"""Which grants are the owner's, and how grave each is."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from tick.domain.check import Severity
from tick.domain.exposure import (
    AddressList,
    ApprovalKind,
    Origin,
    PricedApprovals,
    SpenderKind,
    Stake,
    listing,
)
from tick.domain.unread import Unread

REAL_MONEY_USD = 10
"""With this much exposed a grant counts whoever logged it: no lure is worth so much a victim."""


@dataclass(frozen=True)
class Risk:
    stake: Stake
    severity: Severity
    listed: AddressList | None

    @property
    def weight(self) -> tuple[Decimal, bool, int]:
        """An unpriced holding ranks below those with a value, and above those with none."""
        usd = self.stake.usd
        return usd or Decimal(0), usd is None, self.severity.rank


@dataclass(frozen=True)
class Risks:
    ranked: Sequence[Risk]
    """Most dollars at risk first."""
    planted: int
    """Grants that a token claims and the owner never made."""
    untraced: int
    """Grants that may be either."""

    @property
    def warnings(self) -> list[Risk]:
        return [risk for risk in self.ranked if risk.severity is not Severity.INFO]


def risks_of(approvals: PricedApprovals, lists: Sequence[AddressList | Unread]) -> Risks:
    risks, planted, untraced = [], 0, 0
    for stake in approvals.stakes:
        listed = listing(stake.grant.spender.address, lists)
        risk = Risk(stake, _severity(stake, is_listed=listed is not None), listed)
        is_untraced = stake.grant.origin is Origin.UNREAD
        # Who made a grant does not matter if it is harmless either way.
        if _is_real(stake) or (
            is_untraced and risk.severity is Severity.INFO and not stake.grant.dormant
        ):
            risks.append(risk)
        elif is_untraced:
            untraced += 1
        else:
            planted += 1
    return Risks(sorted(risks, key=lambda risk: risk.weight, reverse=True), planted, untraced)


def total_usd(risks: Sequence[Risk]) -> Decimal:
    """Grants on one balance add up, but only as far as that balance."""
    by_balance: dict[object, list[tuple[int, int, Decimal]]] = {}
    for stake in (risk.stake for risk in risks):
        grant = stake.grant
        if stake.usd and grant.exposed and grant.held:
            shares = by_balance.setdefault((grant.token, grant.account), [])
            shares.append((grant.exposed, grant.held, stake.usd))
    total = Decimal(0)
    for shares in by_balance.values():
        largest, held, usd = max(shares)
        total += usd * min(held, sum(exposed for exposed, _, _ in shares)) / largest
    return total


def _is_real(stake: Stake) -> bool:
    origin = stake.grant.origin
    if origin is Origin.OWNER or (stake.usd or 0) >= REAL_MONEY_USD:
        return True
    return origin is Origin.CLAIMED and not stake.worthless


def _severity(stake: Stake, *, is_listed: bool) -> Severity:
    grant, kind = stake.grant, stake.grant.spender.kind
    is_dire = is_listed or kind in (SpenderKind.WALLET, SpenderKind.UNDEPLOYED)
    if grant.dormant:
        return Severity.CAUTION if is_dire and grant.origin is Origin.OWNER else Severity.INFO
    if is_dire or grant.kind is ApprovalKind.REASSIGNED:
        return Severity.HIGH
    has_nothing_to_take = grant.exposed == 0 or stake.worthless
    return Severity.INFO if kind is SpenderKind.KNOWN or has_nothing_to_take else Severity.CAUTION

"""Which grants are the owner's, and how grave each is."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from tick.domain.check import Severity
from tick.domain.exposure import (
    AddressList,
    Approvals,
    GrantKind,
    Origin,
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


@dataclass(frozen=True)
class Risks:
    ranked: Sequence[Risk]
    """Most dollars at risk first."""
    planted: int
    """Grants that a token claims and the owner never made."""
    untraced: int
    """Grants that may be either."""


def risks_of(approvals: Approvals, lists: Sequence[AddressList | Unread]) -> Risks:
    risks, planted, untraced = [], 0, 0
    for stake in approvals.stakes:
        if _is_real(stake):
            listed = listing(stake.grant.spender.address, lists)
            risks.append(Risk(stake, _severity(stake, is_listed=listed is not None), listed))
        elif stake.grant.origin is Origin.UNREAD:
            untraced += 1
        else:
            planted += 1
    return Risks(sorted(risks, key=_weight, reverse=True), planted, untraced)


def total_usd(risks: Sequence[Risk]) -> Decimal | None:
    """The same tokens can be taken only once, however many may take them."""
    most: dict[str, Decimal] = {}
    for risk in risks:
        if (usd := risk.stake.usd) is not None:
            token = risk.stake.grant.token
            most[token] = max(usd, most.get(token, usd))
    return sum(most.values(), Decimal(0)) if most else None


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
    if is_dire or grant.kind is GrantKind.REASSIGNED:
        return Severity.HIGH
    has_nothing_to_take = grant.exposed == 0 or stake.worthless
    return Severity.INFO if kind is SpenderKind.KNOWN or has_nothing_to_take else Severity.CAUTION


def _weight(risk: Risk) -> tuple[Decimal, bool, int]:
    """An unpriced holding comes after those with a value, and before those with none."""
    usd = risk.stake.usd
    return usd or Decimal(0), usd is None, risk.severity.rank

"""The `approvals` check: who else can move what a wallet holds, and how risky each is."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from tick.domain.check import Check, CheckKind, Confidence, Severity
from tick.domain.exposure import (
    AddressList,
    ApprovalKind,
    Origin,
    PricedApprovals,
    SpenderKind,
    Stake,
    listing,
)
from tick.domain.figure import METHOD, Figure, Source
from tick.domain.quote import NATIVE
from tick.domain.unread import Unread
from tick.tools.shared.rules.declaration import Rule
from tick.tools.wallet.rules.facts import WalletFacts

REAL_MONEY_USD = 10
"""With this much exposed a grant counts whoever logged it: no lure is worth so much a victim."""

APPROVALS = CheckKind(
    id="approvals",
    title="token approvals",
    about=(
        "Live ERC-20, NFT and Permit2 grants, and Solana delegates, close authorities and "
        "reassigned accounts, ranked by dollars at risk. High: a grant to a plain wallet, to an "
        "address with no code or to a listed one, and any reassigned account. Caution: a grant to "
        "an unknown contract while the wallet holds the token; and a high one that moves nothing "
        "as things stand (Permit2 without the token's own allowance, a close authority other than "
        "on wrapped SOL). A known router is information. An approval that a token logged without "
        "the owner is left out. Without all the logs the check cannot be clear."
    ),
    topic=r"\bapprovals?\b|\ballowances?\b|\bpermit2\b|\bspenders?\b|\bclose authorit",
    thresholds={
        "real_money": Figure.usd("Value at which any approval counts", REAL_MONEY_USD, METHOD)
    },
)

_UNTRACED = Unread(
    "the transactions behind some logged approvals could not be read",
    "The operator can name an archive node.",
)
_WHO = {
    SpenderKind.KNOWN: "a known contract",
    SpenderKind.CONTRACT: "a contract or program that Tick does not know",
    SpenderKind.WALLET: "a plain wallet",
    SpenderKind.UNDEPLOYED: "a plain wallet or an undeployed contract",
}
_CAN = {
    ApprovalKind.ALLOWANCE: "can take this wallet's {approved_token}",
    ApprovalKind.PERMIT2: "can take this wallet's {approved_token} through Permit2",
    ApprovalKind.NFT: "can take an NFT of {approved_token} from this wallet",
    ApprovalKind.COLLECTION: "can take every NFT of {approved_token} from this wallet",
    ApprovalKind.DELEGATE: "is a delegate that can take this wallet's {approved_token}",
    ApprovalKind.CLOSE: "can close this wallet's {approved_token} account and take its balance",
    ApprovalKind.REASSIGNED: "has become the owner of this wallet's {approved_token} account",
}
_COULD = {
    ApprovalKind.PERMIT2: (
        "has a Permit2 grant for {approved_token}, which works as soon as this wallet approves "
        "that token for Permit2"
    ),
    ApprovalKind.CLOSE: "can close this wallet's {approved_token} account once it is empty",
}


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


def check_approvals(facts: WalletFacts) -> Check:
    if isinstance(facts.approvals, Unread):
        return APPROVALS.unknown(facts.approvals)
    grants, risks = facts.approvals.grants, risks_of(facts.approvals, facts.lists)
    gap = grants.gap or (_UNTRACED if risks.untraced else None)
    if risks.warnings:
        return _warning(risks.warnings, grants.source, gap)
    if not risks.ranked:
        return APPROVALS.unknown(gap) if gap else APPROVALS.clear("No live approval was found.")
    figures = {"live_approvals": Figure.count("Live approvals", len(risks.ranked), grants.source)}
    known = "Live approvals: {live_approvals}, each to a known contract or with nothing to take."
    if gap:
        return APPROVALS.unknown(gap, known, figures)
    return APPROVALS.found(Severity.INFO, Confidence.PROVEN, known, figures)


def token_figure(label: str, stake: Stake, source: Source) -> Figure:
    if stake.symbol:
        return Figure.name(label, stake.symbol, source)
    return Figure.address(label, stake.grant.token, source)


def _warning(warnings: list[Risk], source: Source, gap: Unread | None) -> Check:
    worst = max(warnings, key=lambda risk: risk.severity.rank)
    stake, grant = worst.stake, worst.stake.grant
    figures = {
        "spender": Figure.address("Spender", grant.spender.address, source).flagged(),
        "approved_token": token_figure("Approved token", stake, source),
    }
    who = f"which is on {worst.listed.title}" if worst.listed else _WHO[grant.spender.kind]
    template = f"{{spender}}, {who}, {(_COULD if grant.dormant else _CAN)[grant.kind]}"
    if grant.token == NATIVE:
        template = "The program {spender} has been made the owner of this wallet and its coin"
    if grant.expires:
        figures["approval_expiry"] = Figure.time("Approval expires", grant.expires, source)
        template += ", until {approval_expiry}"
    if stake.usd:
        at_risk = Figure.usd("At risk from this spender", stake.usd, source).flagged()
        figures = {"spender_at_risk_usd": at_risk} | figures
        template += ": {spender_at_risk_usd} is at risk"
    template += "."
    if len(warnings) > 1:
        figures["risky_approvals"] = Figure.count("Risky approvals", len(warnings), source)
        template += " Risky approvals in all: {risky_approvals}."
    if gap:
        template += f" There may be more: {gap.cause}."
    confidence = Confidence.PROVEN if grant.origin is Origin.OWNER else Confidence.POSSIBLE
    return APPROVALS.found(worst.severity, confidence, template, figures)


RULE = Rule(APPROVALS, run=check_approvals, tools=("wallet_risk",), order=40)

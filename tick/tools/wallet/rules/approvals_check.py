"""Who else can move what a wallet holds."""

from tick.domain.check import Check, CheckKind, Confidence, Severity
from tick.domain.exposure import ApprovalKind, ApprovalScan, Origin, SpenderKind, Stake
from tick.domain.figure import Figure, Source
from tick.domain.quote import NATIVE
from tick.domain.unread import Unread
from tick.tools.wallet.rules.approval_risk import Risk, Risks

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


def check_approvals(grants: ApprovalScan, risks: Risks) -> Check:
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

"""Prices a wallet's approvals, and writes their table and the advice on revoking them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from tick.chains.registry import Chains
from tick.domain.amounts import whole_units
from tick.domain.check import Severity
from tick.domain.exposure import (
    Approval,
    ApprovalKind,
    ApprovalScan,
    Origin,
    PricedApprovals,
    Stake,
)
from tick.domain.figure import Figure, Source, Subject
from tick.domain.holding import Appraisal, Worthless
from tick.domain.quote import NATIVE
from tick.domain.result import Row
from tick.domain.sentence import Sentence
from tick.domain.unread import Unread
from tick.sources import deadline as clock
from tick.sources.base import Sources
from tick.sources.deadline import Deadline
from tick.tools.wallet.locate import Wallet
from tick.tools.wallet.prices import read_prices
from tick.tools.wallet.rules.approvals_check import Risk, Risks, token_figure, total_usd

# Of the time left. The rest is for prices.
_GRANTS_SHARE = 0.85
# A finding does not depend on its price, so it does not wait long for one.
_PRICING_SECONDS = 5
# Of grants that the owner seems not to have made, the least spam-like may still expose money.
_MOST_LURES_PRICED = 25

MOST_ROWS = 100
_BEYOND_REVOKING = {
    ApprovalKind.REASSIGNED: (
        "A reassigned account cannot be revoked, and what is sent to it is lost. Use a new wallet."
    ),
    ApprovalKind.CLOSE: (
        "Only its holder can give up a close authority, so move that token to a new wallet."
    ),
}


async def read_approvals(
    chains: Chains, sources: Sources, wallet: Wallet, deadline: Deadline
) -> PricedApprovals | Unread:
    end = clock.now() + deadline.seconds_left * _GRANTS_SHARE
    grants = await deadline.read(wallet.probe.approvals(end))
    if isinstance(grants, Unread):
        return grants
    prices: Mapping[str, Appraisal] = {}
    if amounts := _amounts(grants.live):
        soon = Deadline.after(min(_PRICING_SECONDS, deadline.seconds_left))
        prices = await read_prices(chains, sources, wallet, amounts, soon)
    return PricedApprovals(grants, [_stake(grant, prices) for grant in grants.live])


def _amounts(grants: Sequence[Approval]) -> dict[str, int]:
    """The most of each token that is exposed, with the owner's own grants first."""
    amounts: dict[str, int] = {}
    others = [grant for grant in grants if grant.origin is Origin.STRANGER]
    own = [grant for grant in grants if grant.origin is not Origin.STRANGER]
    for grant in own + others[:_MOST_LURES_PRICED]:
        parts = () if grant.is_nft else (*grant.backing, (grant.token, grant.exposed or 0))
        for token, amount in parts:
            amounts[token] = max(amount, amounts.get(token, 0))
    return amounts


def _stake(grant: Approval, prices: Mapping[str, Appraisal]) -> Stake:
    if grant.is_nft:
        return Stake(grant, usd=Decimal(0) if grant.exposed == 0 else None)
    if not {grant.token, *dict(grant.backing)} <= prices.keys():
        return Stake(grant)
    appraisal = prices[grant.token]
    symbol, decimals = (
        (asset.symbol, asset.decimals) if (asset := appraisal.asset) else (None, None)
    )
    if grant.exposed is None:
        return Stake(grant, symbol, decimals)
    parts = grant.backing or [(grant.token, grant.exposed)]
    values = [prices[token].usd(amount) if amount else Decimal(0) for token, amount in parts]
    usd = None if None in values else sum(filter(None, values), Decimal(0))
    worthless = isinstance(appraisal.price, Worthless) and not grant.backing
    return Stake(grant, symbol, decimals, usd, worthless)


@dataclass(frozen=True)
class ChainRisks:
    wallet: Wallet
    grants: ApprovalScan
    risks: Risks


def approval_rows(chains: Sequence[ChainRisks]) -> list[Row]:
    """Where the table is full, warnings stay and information goes."""
    every = [(risk, each) for each in chains for risk in each.risks.ranked]
    every.sort(key=lambda pair: (pair[0].severity.rank, pair[0].weight), reverse=True)
    kept = sorted(every[:MOST_ROWS], key=lambda pair: pair[0].weight, reverse=True)
    return [_row(risk, each.wallet.chain.name, each.grants.source) for risk, each in kept]


def approval_figures(chains: Sequence[ChainRisks]) -> dict[str, Figure]:
    totals = [(total_usd(each.risks.warnings), each.grants.source) for each in chains]
    if not (known := [(usd, source) for usd, source in totals if usd]):
        return {}
    at_risk = sum(usd for usd, _ in known)
    label = "Priced value open to risky approvals"
    return {"at_risk_usd": Figure.usd(label, at_risk, known[0][1]).flagged()}


def approval_notes(chains: Sequence[ChainRisks]) -> list[Sentence]:
    kinds = [{risk.stake.grant.kind for risk in each.risks.warnings} for each in chains]
    notes = [
        _where_to_revoke(each.wallet)
        for each, found in zip(chains, kinds, strict=True)
        if found - _BEYOND_REVOKING.keys()
    ]
    notes += [
        Sentence.of(say) for kind, say in _BEYOND_REVOKING.items() if kind in set().union(*kinds)
    ]
    counts = {
        "planted_approvals": (
            "Approvals the wallet never gave",
            "Approvals that tokens report but this wallet never gave: {}. Leave them alone: "
            "revoking such a lure only costs gas.",
            sum(each.risks.planted for each in chains),
        ),
        "approvals_cut": (
            "Logged approvals not looked into",
            "Logged approvals not looked into, as there are too many: {}.",
            sum(each.grants.cut for each in chains),
        ),
        "approvals_unlisted": (
            "Approvals not in the table",
            "Lesser approvals left out of the table: {}.",
            sum(len(each.risks.ranked) for each in chains) - MOST_ROWS,
        ),
    }
    for key, (label, words, count) in counts.items():
        if count > 0:
            figure = Figure.count(label, count, chains[0].grants.source)
            notes.append(Sentence(template=words.format(f"{{{key}}}"), figures={key: figure}))
    return notes


def _where_to_revoke(wallet: Wallet) -> Sentence:
    chain = wallet.chain
    link = Figure.words("Where to revoke", wallet.reader.revoke_url(wallet.address))
    key = f"revoke_link_{chain.chain_id or chain.name}"
    template = f"Revoke the risky approvals, largest first, at {{{key}}} or in your wallet app."
    return Sentence(template=template, figures={key: link})


def _row(risk: Risk, chain: str, source: Source) -> Row:
    stake, grant = risk.stake, risk.stake.grant
    about = Subject(kind="token", chain=chain, address=grant.token, name=stake.symbol)
    is_warning = risk.severity is not Severity.INFO
    usd = None if stake.usd is None else Figure.usd("At risk", stake.usd, source).about(about)
    token = token_figure if grant.token == NATIVE else _token_address
    name = grant.spender.name
    return {
        "token": token("Token", stake, source),
        "name": Figure.name("Token symbol", stake.symbol, source) if stake.symbol else None,
        "spender": Figure.address("Spender", grant.spender.address, source),
        "spender_kind": Figure.words("Known as", name) if name else grant.spender.kind.value,
        "kind": grant.kind.value,
        "amount": _allowed(stake, source, about),
        "expires": Figure.time("Expires", grant.expires, source) if grant.expires else None,
        "at_risk_usd": usd and usd.flagged(is_warning),
        "risk": risk.severity.value,
        "chain": chain,
    }


def _token_address(label: str, stake: Stake, source: Source) -> Figure:
    return Figure.address(label, stake.grant.token, source)


def _allowed(stake: Stake, source: Source, about: Subject) -> Figure | str | None:
    grant = stake.grant
    if grant.allowed is None:
        return "unlimited"
    if (decimals := 0 if grant.is_nft else stake.decimals) is None:
        return None
    return Figure.amount("Allowed", whole_units(grant.allowed, decimals), source).about(about)

"""How much of the supply the largest owners hold."""

import heapq
from collections.abc import Iterable
from decimal import Decimal

from tick.checks import thresholds
from tick.domain.amounts import share
from tick.domain.check import Check, CheckKind, Confidence, Severity
from tick.domain.figure import Figure
from tick.domain.holders import Holder, Holders
from tick.domain.liquidity import Liquidity
from tick.domain.unread import Unread

_TOP = 10
_RUINOUS_FALL = 50
CONCENTRATION = CheckKind(
    "concentration",
    "holder concentration",
    "The share of the supply that the top 10 owners hold, with pools, launch curves, burned "
    "tokens, lockers and known exchanges left out. "
    f"Caution over {thresholds.CONCENTRATION.caution}%, or for a young token whose largest owner "
    "could halve the price in its main pool by selling; "
    f"high over {thresholds.CONCENTRATION.high}%. A partial scan clears it only if the supply "
    "that it did not see could not change the result. For an issuer's asset it is information.",
    topic=r"concentrat\w+|whales?|distribut\w+"
    r"|(top|largest|biggest)[- ](10 |ten )?(holder|owner|wallet)s?|widely held"
    r"|holders (are|own|hold)|spread (out|across|among)",
)
_LEFT_OUT = "leaving out pools, burned tokens, lockers and known exchanges"
_UNTRACED = Unread("too much of the supply could not be traced to its owners")
_NO_SUPPLY = Unread("the token reports no supply", "Check again once it has one.")
_OVERSTATED = Unread(
    "the token reports balances that add up to more than its supply", "Treat it as unchecked."
)
_NO_POOL = Unread(
    "no pool was found to weigh the largest owner's sale against", "See the liquidity check."
)


def top_share(balances: Iterable[int], supply: int) -> Decimal:
    """Percent of the whole supply in the ten largest of these balances: one for each owner, or
    for each linked group, and none for a holder that is no owner."""
    return share(sum(heapq.nlargest(_TOP, balances)), supply)


def check_concentration(
    holders: Holders | Unread, liquidity: Liquidity | Unread, *, young: bool, pinned: bool
) -> Check:
    if isinstance(holders, Unread):
        return _undecided(holders, pinned)
    if not holders.supply:
        return _undecided(_NO_SUPPLY, pinned)
    owners = [holder for holder in holders.largest if holder.kind.is_owner]
    balances = [owner.balance for owner in owners]
    least = top_share(balances, holders.supply)
    if least > 100:
        return _undecided(_OVERSTATED, pinned)
    hidden = _largest_unseen(holders)
    most = top_share(balances + hidden, holders.supply)
    severity = thresholds.CONCENTRATION.severity(least)
    template, figures = _top_owners(holders, least, most, bad=bool(severity) and not pinned)

    if pinned and severity:
        template += " It is an issuer's asset, whose treasury and bridges count as owners."
        return CONCENTRATION.found(Severity.INFO, Confidence.PROVEN, template, figures)
    untraced = holders.unread or _UNTRACED
    gap = untraced if thresholds.CONCENTRATION.severity(most) else None
    if young and not pinned:
        reserve = _main_reserve(liquidity)
        if isinstance(reserve, Unread):
            gap = gap or reserve
        elif owners and (fall := _fall(owners[0].balance, reserve)) >= _RUINOUS_FALL:
            severity = severity or Severity.CAUTION
            template += (
                " The largest, {largest_owner}, holds {largest_share}: selling it all would cut "
                "the price in the main pool by {largest_sale_fall}."
            )
            figures |= _largest_sale(holders, owners[0], fall)
        elif _fall(hidden[0], reserve) >= _RUINOUS_FALL:
            gap = untraced
    if severity:
        return CONCENTRATION.found(severity, Confidence.PROVEN, template, figures)
    if gap:
        return _undecided(gap, pinned) if pinned else CONCENTRATION.unknown(gap, template, figures)
    return CONCENTRATION.clear(template, figures)


def _undecided(unread: Unread, pinned: bool) -> Check:
    if not pinned:
        return CONCENTRATION.unknown(unread)
    # No reading could have made it a warning.
    return CONCENTRATION.not_applicable(
        "Holder concentration is not held against an issuer's asset. "
        f"It was not measured: {unread.cause}."
    )


def _largest_unseen(holders: Holders) -> list[int]:
    """The worst that the unseen supply could be: in as few hands as the scan allows."""
    each, unseen = holders.unseen_each, holders.unseen
    return [max(0, min(each, unseen - each * before)) for before in range(_TOP)]


def _top_owners(
    holders: Holders, least: Decimal, most: Decimal, *, bad: bool
) -> tuple[str, dict[str, Figure]]:
    seen = Figure.percent("Top 10 share", least, holders.source).flagged(bad)
    bound = Figure.percent("Top 10 share at most", most, holders.source)
    if round(least, 2) == round(most, 2):
        template = f"The top 10 owners hold {{top10_share}} of the supply, {_LEFT_OUT}."
        return template, {"top10_share": seen}
    return (
        f"The top 10 owners hold between {{top10_share}} and {{top10_share_most}} of the supply, "
        f"{_LEFT_OUT}.",
        {
            "top10_share": Figure.percent("Top 10 share seen", least, holders.source).flagged(bad),
            "top10_share_most": bound,
        },
    )


def _main_reserve(liquidity: Liquidity | Unread) -> int | Unread:
    if isinstance(liquidity, Unread):
        return liquidity
    if liquidity.pools and liquidity.pools[0].token_reserve:
        return liquidity.pools[0].token_reserve
    return liquidity.unread or _NO_POOL


def _fall(amount: int, reserve: int) -> Decimal:
    """Percent by which selling `amount` lowers a constant-product price."""
    after = (reserve + amount) ** 2
    return share(after - reserve**2, after)


def _largest_sale(holders: Holders, owner: Holder, fall: Decimal) -> dict[str, Figure]:
    source = holders.source
    return {
        "largest_sale_fall": Figure.percent(
            "Price fall if the largest owner sold", fall, source
        ).flagged(),
        "largest_share": Figure.percent(
            "Largest owner's share", share(owner.balance, holders.supply), source
        ),
        "largest_owner": Figure.address("Largest owner", owner.address, source),
    }

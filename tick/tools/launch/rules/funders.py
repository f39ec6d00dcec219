"""Links from where wallets got their first money."""

from collections.abc import Iterator

from tick.domain.history import Funding
from tick.domain.quote import NATIVE
from tick.domain.unread import Unread
from tick.tools.launch.rules.record import DUST_USD, Record
from tick.tools.shared.rules.links import Link, Reason

_DUST_ONLY = Unread("only dust was found where a wallet's funding should be", "Check it elsewhere.")
_BEYOND_BUDGET = Unread(
    "Tick traces the funders of only the largest wallets", "Treat the others as unchecked."
)


def funding_links(record: Record) -> Iterator[Link]:
    """Wallets with one funder meet at it. Funders are traced too, which gives the second hop."""
    for wallet, funding in record.funding.items():
        if isinstance(funding, Funding) and is_link(record, funding):
            native = funding.asset == NATIVE
            reason = Reason.COIN_FUNDING if native else Reason.STABLECOIN_FUNDING
            yield Link(funding.funder, wallet, reason)


def funding_hubs(record: Record) -> set[str]:
    fundings = (each for each in record.funding.values() if isinstance(each, Funding))
    return {funding.funder for funding in fundings if _is_hub(record, funding)}


def why_untraced(record: Record, wallet: str) -> Unread | None:
    """None if both hops were read, or the first one ends the trail."""
    funding = record.funding.get(wallet, _BEYOND_BUDGET)
    if not isinstance(funding, Funding):
        return funding
    if _is_dust(funding):
        return _DUST_ONLY
    if funding.funder == record.dev or _is_hub(record, funding):
        return None
    further = record.funding.get(funding.funder, _BEYOND_BUDGET)
    return further if isinstance(further, Unread) else None


def is_link(record: Record, funding: Funding) -> bool:
    # A wallet that traded on a sponsor's fees can be given its first money by anyone, later.
    first_trade = record.activity.first_trade.get(funding.wallet)
    late = first_trade is not None and first_trade.block < funding.block
    return not (late or _is_dust(funding) or _is_hub(record, funding))


def _is_dust(funding: Funding) -> bool:
    return funding.usd is not None and funding.usd < DUST_USD


def _is_hub(record: Record, funding: Funding) -> bool:
    """Neither the dev nor a wallet that it set up is one, however many they pay."""
    if funding.funder == record.dev:
        return False
    if funding.funder_is_exchange or not record.kind(funding.funder).is_owner:
        return True
    further = record.funding.get(funding.funder)
    return funding.funder_is_busy and not (
        isinstance(further, Funding) and further.funder == record.dev
    )

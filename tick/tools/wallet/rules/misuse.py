"""What the poisoning and drain checks judge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from tick.domain.activity import Activity
from tick.domain.unread import Unread
from tick.tools.wallet.rules.drain import Loss, Worth
from tick.tools.wallet.rules.lookalikes import Lookalike, payee_book
from tick.tools.wallet.rules.misuse_levels import BAIT_USD
from tick.tools.wallet.rules.sweeps import Sweeps


@dataclass(frozen=True)
class Poisoning:
    activity: Activity
    payees: int
    baited: Sequence[Lookalike]
    """They came into the history by an empty, tiny or worthless transfer."""
    unbaited: Sequence[Lookalike]
    """Paid, and very much alike, with no bait to be seen."""
    paid_usd: Mapping[str, Decimal]
    """By look-alike."""


@dataclass(frozen=True)
class Drain:
    activity: Activity
    losses: Sequence[Loss] = ()
    sweeps: Sequence[Sweeps] = ()
    unread: Unread | None = None
    """Why something that left could not be valued or followed."""


@dataclass(frozen=True)
class Misuse:
    poisoning: Poisoning | Unread
    drain: Drain | Unread
    used: bool
    """Something was seen to move."""


def poisoning_of(activity: Activity, worth: Worth) -> Poisoning:
    book = payee_book(activity, worth)
    baited, unbaited = [], []
    for each in book.lookalikes:
        if any(worth(leg) <= BAIT_USD for _, leg in each.unasked):
            baited.append(each)
        elif each.payments and each.is_close:
            unbaited.append(each)
    paid = {
        each.address: sum((worth(leg) for _, leg in each.payments), Decimal(0))
        for each in book.lookalikes
    }
    return Poisoning(activity, book.payees, baited, unbaited, paid)

"""The most that one owner can hold of the supply whose balances were not read."""

from collections.abc import Collection, Mapping
from fractions import Fraction
from math import ceil
from random import SystemRandom

from tick.chains.evm.history.holder_candidates import HolderCandidates

# Logs that invent a fifth of the small holders' total pass this many draws once in 800 times.
_DRAWS = 30


def spot_checks(candidates: HolderCandidates, read: Collection[str]) -> set[str]:
    """Draw small holders to verify, by weight and with randomness that no token can predict."""
    small = {owner: amount for owner, amount in candidates.amounts.items() if owner not in read}
    if not candidates.is_complete or len(small) <= _DRAWS:
        return set(small) if candidates.is_complete else set()
    return set(SystemRandom().choices(list(small), list(small.values()), k=_DRAWS))


def most_unseen(
    candidates: HolderCandidates, balances: Mapping[str, int], checked: Collection[str], unseen: int
) -> int:
    """Return the most that one owner could hold of the `unseen` supply.

    Whatever the candidates leave unexplained could all belong to one owner.
    """
    if candidates.is_complete:
        small = [amount for owner, amount in candidates.amounts.items() if owner not in balances]
        if not small:
            return unseen
        # Rebasing and reflection scale balances, so the worst ratio drawn stands for all.
        ratios = (Fraction(balances[owner], candidates.amounts[owner]) for owner in checked)
        ratio = min(Fraction(unseen, sum(small)), *ratios)
        return min(unseen, ceil(unseen - ratio * (sum(small) - max(small))))
    listed = sum(balances.get(owner, 0) for owner in candidates.amounts)
    if not candidates.others or listed * 10 < sum(candidates.amounts.values()) * 9:
        return unseen
    last = min(max(amount, balances[owner]) for owner, amount in candidates.amounts.items())
    return min(unseen, max(last, unseen - last * (candidates.others - 1)))

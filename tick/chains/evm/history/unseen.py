"""The most that one owner can hold of the supply whose balances were not read."""

from collections.abc import Collection, Mapping
from fractions import Fraction
from math import ceil
from random import SystemRandom

from tick.chains.evm.history.holder_candidates import Claims

# Logs that invent a fifth of what the small holders have pass this many draws once in 800 times.
_DRAWS = 30


def spot_checks(claims: Claims, read: Collection[str]) -> set[str]:
    """Small holders, drawn by weight and by a chance that no token can foresee."""
    small = {owner: amount for owner, amount in claims.amounts.items() if owner not in read}
    if not claims.is_everyone or len(small) <= _DRAWS:
        return set(small) if claims.is_everyone else set()
    return set(SystemRandom().choices(list(small), list(small.values()), k=_DRAWS))


def most_unseen(
    claims: Claims, balances: Mapping[str, int], checked: Collection[str], unseen: int
) -> int:
    """What the claims leave unexplained could all be in one hand."""
    if claims.is_everyone:
        small = [amount for owner, amount in claims.amounts.items() if owner not in balances]
        if not small:
            return unseen
        # Rebasing and reflection scale balances, so the worst ratio drawn stands for all.
        ratios = (Fraction(balances[owner], claims.amounts[owner]) for owner in checked)
        ratio = min(Fraction(unseen, sum(small)), *ratios)
        return min(unseen, ceil(unseen - ratio * (sum(small) - max(small))))
    listed = sum(balances.get(owner, 0) for owner in claims.amounts)
    if not claims.others or listed * 10 < sum(claims.amounts.values()) * 9:
        return unseen
    last = min(max(amount, balances[owner]) for owner, amount in claims.amounts.items())
    return min(unseen, max(last, unseen - last * (claims.others - 1)))

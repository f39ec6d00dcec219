"""Shares out integers without losing a unit."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise


def apportion(total: int, weights: Sequence[int]) -> list[int]:
    whole = sum(weights) or 1
    marks = [total * weight // whole for weight in accumulate(weights, initial=0)]
    return [upper - lower for lower, upper in pairwise(marks)]


def pair_off(changes: Mapping[str, int]) -> Iterator[tuple[str | None, str | None, int]]:
    """Who lost how much to whom, the largest first. None stands in where one side runs out."""
    left = dict(changes)
    losers = sorted((key for key in left if left[key] < 0), key=left.__getitem__)
    gainers = sorted((key for key in left if left[key] > 0), key=lambda key: -left[key])
    for gainer in gainers:
        while losers and left[gainer]:
            loser = losers[0]
            amount = min(left[gainer], -left[loser])
            yield loser, gainer, amount
            left[gainer] -= amount
            left[loser] += amount
            if not left[loser]:
                del losers[0]
        if left[gainer]:
            yield None, gainer, left[gainer]
    for loser in losers:
        yield loser, None, -left[loser]

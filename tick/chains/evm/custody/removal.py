"""Whether a pool was the token's market, and has been emptied."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from operator import attrgetter

from tick.chains.evm.market import Market
from tick.chains.evm.venues.provision import Change
from tick.chains.evm.venues.venue import Pool
from tick.domain.liquidity import WITHDRAWN_TO_LEFT

# Anyone can fill a pool with borrowed coins and empty it. The token is harder to come by.
_LEAST_PERCENT_OF_SUPPLY = 5


@dataclass(frozen=True)
class Removal:
    pool: Pool
    block: int
    """Of the largest withdrawal."""
    tokens: int
    quote: int
    """Raw units, like `tokens`. Zero where the logs do not tell."""


def removal_of(market: Market, pool: Pool, changes: Sequence[Change]) -> Removal | None:
    tokens, quote = (_withdrawn(changes, attrgetter(side)) for side in ("tokens", "quote"))
    elsewhere = sum(other.tokens for other in market.pools if other.id != pool.id)
    was_the_market = tokens > elsewhere and 100 * tokens >= _LEAST_PERCENT_OF_SUPPLY * market.supply
    emptied = quote > WITHDRAWN_TO_LEFT * pool.backing or pool not in market.live
    if not (was_the_market and emptied):
        return None
    return Removal(pool, min(changes, key=attrgetter("tokens")).block, tokens, quote)


def _withdrawn(changes: Sequence[Change], amount: Callable[[Change], int]) -> int:
    """From the peak to the end, by whole blocks: what came and went in one was never there."""
    by_block: Counter[int] = Counter()
    for change in changes:
        by_block[change.block] += amount(change)
    levels = list(accumulate((by_block[block] for block in sorted(by_block)), initial=0))
    return max(levels) - levels[-1]

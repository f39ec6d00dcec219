"""Which of thousands of tokens show a sign of a pool. It only decides what is priced first."""

from collections.abc import Callable, Iterator, Sequence

from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.abi import Function
from tick.chains.evm.rpc.multicall import BULK_SIZE
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.uniswap_v3 import UniswapV3
from tick.chains.evm.venues.venue import venues_of
from tick.config.chain import Chain, V4Entry
from tick.domain.holding import Balance
from tick.sources.deadline import read_in_time

_Sign = Callable[[str], tuple[str, bytes]]
_PAIR = Function("getPair(address,address)")
_VOLATILE_POOL = Function("getPool(address,address,bool)")
_LAUNCH = Function("getLaunchedToken(address)")
_AT_ONCE = 4
# The cheaper tiers are for stable pairs.
_DEAREST_TIERS = 2


async def with_pools(snapshot: Snapshot, balances: Sequence[Balance], end: float) -> set[str]:
    """As far as time allows, by one kind of pool after another."""
    found: set[str] = set()

    async def ask(question: tuple[_Sign, int]) -> None:
        sign, start = question
        group = balances[start : start + BULK_SIZE]
        words = await snapshot.multicall.first_words([sign(each.asset) for each in group])
        # Spam shows a vault the same balance as it shows everyone.
        found.update(
            b.asset for b, word in zip(group, words, strict=True) if word not in (None, 0, b.amount)
        )

    starts = range(0, len(balances), BULK_SIZE)
    questions = [(sign, start) for sign in _signs(snapshot.chain) for start in starts]
    await read_in_time(ask, questions, end, _AT_ONCE)
    return found


def _signs(chain: Chain) -> Iterator[_Sign]:
    coin = chain.wrapped_native
    for entry, venue in zip(chain.venues, venues_of(chain), strict=True):
        if isinstance(entry, V4Entry):
            yield _in_vault(entry.pool_manager)
        elif entry.kind == "pons":
            yield _asking(entry.factory, _LAUNCH)
        elif coin and isinstance(venue, UniswapV3):
            for tier in venue.tiers[-_DEAREST_TIERS:]:
                yield _asking(entry.factory, venue.get_pool, coin, tier)
        elif coin and entry.kind == "aerodrome":
            yield _asking(entry.factory, _VOLATILE_POOL, coin, False)
        elif coin:
            yield _asking(entry.factory, _PAIR, coin)


def _in_vault(vault: str) -> _Sign:
    data = erc20.BALANCE_OF(vault)
    return lambda token: (token, data)


def _asking(factory: str, function: Function, *rest: object) -> _Sign:
    """The token is spliced in, as the ABI encoder is too slow for thousands."""
    data = function(factory, *rest)
    return lambda token: (factory, data[:16] + bytes.fromhex(token[2:]) + data[36:])

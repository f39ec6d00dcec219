"""What each owner has, counting the tokens that it can withdraw from pools."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from tick.domain.holders import HolderKind, Holders, PooledSupply
from tick.domain.liquidity import Custody, Liquidity, LpStake
from tick.domain.unread import Unread
from tick.tools.shared.rules.definitions import part_of
from tick.tools.token.rules.unread_markets import UNREAD_MARKET

_UNREAD_CUSTODY = Unread(
    "who can withdraw the supply that is in a pool could not be established",
    "Check who holds that liquidity before you trade.",
)
_FREE = (Custody.WITHDRAWABLE, Custody.UNKNOWN_CONTRACT)


@dataclass
class Ownership:
    amounts: Counter[str] = field(default_factory=Counter)
    pooled: Counter[str] = field(default_factory=Counter)
    """The part of `amounts` that is in pools."""
    contracts: set[str] = field(default_factory=set)
    """Owners that may hold for many others, or under a lock."""
    unassigned: Counter[Unread] = field(default_factory=Counter)
    """Supply that may be one owner's or nobody's, by why that is not known."""


def ownership_of(holders: Holders, liquidity: Liquidity | Unread) -> Ownership:
    owned = Ownership()
    for holder in holders.largest:
        if holder.kind.is_owner:
            owned.amounts[holder.address] = holder.balance
        if holder.kind is HolderKind.CONTRACT:
            owned.contracts.add(holder.address)
        elif holder.kind is HolderKind.MARKET:
            owned.unassigned[UNREAD_MARKET] += holder.balance
    pools = () if isinstance(liquidity, Unread) else liquidity.pools
    held = [holder.balance for holder in holders.largest if holder.kind is HolderKind.POOL]
    if not pools or pools[0].is_trap:
        # The fullest pool stands for the main one.
        owned.unassigned[_UNREAD_CUSTODY] += sum(held[1:])
        return owned
    supplies = holders.pooled
    if supplies is None:
        supplies = [PooledSupply(pool.address, pool.token_reserve, pool.stakes) for pool in pools]
        # A launchpad may keep tokens beside its curve. Otherwise the rest is in unread pools.
        if not any(stake.custody is Custody.CURVE for stake in pools[0].stakes):
            supplies += [PooledSupply(None, max(0, sum(held) - sum(s.tokens for s in supplies)))]
    for supply in supplies:
        _add(owned, supply, pools[0].stakes if supply.pool == pools[0].address else None)
    owned.amounts += owned.pooled
    return owned


def _add(owned: Ownership, supply: PooledSupply, judged: Sequence[LpStake] | None) -> None:
    """The liquidity check judges the main pool's stakes, read or not. Of that pool's tokens only
    a share beyond those stakes counts here, as one-sided liquidity has."""
    weighed, unweighed = _shares(judged) if judged is not None else ({}, Decimal(0))
    shares, unread = _shares(supply.stakes)
    for holder, part in shares.items():
        if (beyond := part - weighed.get(holder, 0) - unweighed) > 0:
            owned.pooled[holder] += part_of(supply.tokens, beyond)
    unjudged = max(Decimal(0), unread - unweighed)
    owned.unassigned[_UNREAD_CUSTODY] += part_of(supply.tokens, unjudged)
    in_contracts = (each for each in supply.stakes if each.custody is Custody.UNKNOWN_CONTRACT)
    owned.contracts.update(each.holder for each in in_contracts if each.holder)


def _shares(stakes: Sequence[LpStake]) -> tuple[dict[str, Decimal], Decimal]:
    """Percentages: what each holder can withdraw, and what was not read."""
    shares: dict[str, Decimal] = defaultdict(Decimal)
    for stake in stakes:
        if stake.holder and stake.custody in _FREE:
            shares[stake.holder] += stake.share
    return shares, max(Decimal(0), 100 - sum((stake.share for stake in stakes), Decimal(0)))

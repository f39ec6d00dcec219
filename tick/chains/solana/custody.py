"""Who can withdraw a pool."""

from tick.chains.solana.holdings import by_owner, read_largest
from tick.chains.solana.look import Look
from tick.chains.solana.owners import accounts_behind, kind_of, locked_until
from tick.chains.solana.venues.pool import LpToken
from tick.domain.amounts import share
from tick.domain.holders import HolderKind
from tick.domain.liquidity import Custody, Stake

_CUSTODY = {
    HolderKind.BURN: Custody.BURNED,
    HolderKind.LOCKER: Custody.LOCKED,
    HolderKind.WALLET: Custody.WITHDRAWABLE,
    HolderKind.EXCHANGE: Custody.WITHDRAWABLE,
}


def burned(lp: LpToken) -> tuple[Stake, ...]:
    gone = lp.issued - lp.supply
    return (Stake(Custody.BURNED, share(gone, lp.issued)),) if gone > 0 else ()


async def held(look: Look, lp: LpToken) -> tuple[Stake, ...]:
    """The stakes in the largest accounts of the LP token."""
    balances = by_owner((await read_largest(look.rpc, lp.mint)).accounts.values())
    accounts, now = await accounts_behind(look.rpc, balances), (await look.subject()).now
    whole = max(lp.issued, lp.supply, balances.total())
    return tuple(
        Stake(
            _CUSTODY.get(kind_of(owner, accounts.get(owner), now), Custody.UNKNOWN_CONTRACT),
            share(balance, whole),
            owner,
            locked_until(accounts.get(owner), now),
        )
        for owner, balance in balances.most_common()
    )

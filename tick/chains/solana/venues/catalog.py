"""Finds the venues in this package, and decodes accounts into their pools."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from pkgutil import iter_modules
from typing import Self

from tick.chains.solana import venues
from tick.chains.solana.rpc.client import AccountInfo, SolanaRpc
from tick.chains.solana.venues import (
    pump_curve,
)
from tick.chains.solana.venues.pool import Pool
from tick.chains.solana.venues.venue import PoolAccount, TargetToken, Venue
from tick.domain.unread import Unread, UnreadableError


def _find_venues() -> tuple[Venue, ...]:
    """Collect the `VENUE` of each module in this package, in the order of the file names."""
    names = sorted(f"{venues.__name__}.{module.name}" for module in iter_modules(venues.__path__))
    modules = [import_module(name) for name in names if name != __name__]
    return tuple(module.VENUE for module in modules if hasattr(module, "VENUE"))


VENUES = _find_venues()
DECODED_VENUES = tuple(venue for venue in VENUES if venue.decode)
BY_PROGRAM = {venue.program: venue for venue in VENUES}
BY_AUTHORITY = {venue.authority: venue for venue in VENUES if venue.authority}
LARGEST_POOL_BYTES = max(venue.size for venue in VENUES)


def venue_of(account: AccountInfo) -> Venue | None:
    """Return the venue of which this account is a pool or a curve, if any."""
    return next((venue for venue in VENUES if venue.has_pool(account)), None)


_NAMED_ACCOUNTS = ("first_vault", "second_vault", "lp_mint")
_MALFORMED = Unread("one of its pools holds figures that make no sense", "Treat it as unchecked.")


@dataclass(frozen=True)
class DecodedPools:
    pools: tuple[Pool, ...] = ()
    migrated: frozenset[str] = frozenset()
    """The vault owners of the token's launch curves that have migrated."""
    addresses: frozenset[str] = frozenset()
    """The addresses of all these pools and curves, and of their vaults."""
    unread: Unread | None = None

    def __add__(self, other: Self) -> "DecodedPools":
        pools = {pool.address: pool for pool in (*self.pools, *other.pools)}
        return DecodedPools(
            tuple(pools.values()),
            self.migrated | other.migrated,
            self.addresses | other.addresses,
            self.unread or other.unread,
        )


async def read_pools(
    rpc: SolanaRpc, target: TargetToken, accounts: Mapping[str, AccountInfo]
) -> DecodedPools:
    """Decode those accounts that are pools of the token. One more request reads their vaults."""
    states = [
        state
        for address in accounts
        if (state := _pool_account(address, accounts[address], target))
    ]
    needed = [
        key for state in states for key in (*_named_accounts(state), *state.venue.linked(state))
    ]
    linked = (await rpc.accounts(needed)).found if needed else {}
    return sum((_decode(replace(state, accounts=linked)) for state in states), DecodedPools())


def _pool_account(address: str, account: AccountInfo, target: TargetToken) -> PoolAccount | None:
    """Parse an account if it is a pool of this token. Anyone can send tokens to another's pool."""
    if not (venue := venue_of(account)):
        return None
    fields = venue.layout.parse(account.data)
    if venue is pump_curve.VENUE:
        belongs = address == pump_curve.curve_address(target.address)
    else:
        belongs = target.address in (fields.first_mint, fields.get("second_mint"))
    return PoolAccount(venue, address, fields, target) if belongs and venue.decode else None


def _named_accounts(state: PoolAccount) -> list[str]:
    return [state.fields[name] for name in _NAMED_ACCOUNTS if name in state.fields]


def _decode(state: PoolAccount) -> DecodedPools:
    addresses = frozenset([state.address, *_named_accounts(state)])
    try:
        pool = state.venue.decode and state.venue.decode(state)
    except UnreadableError as error:
        return DecodedPools(addresses=addresses, unread=error.unread)
    except ArithmeticError:
        return DecodedPools(addresses=addresses, unread=_MALFORMED)
    if pool is None:
        return DecodedPools((), frozenset([state.venue.authority or state.address]), addresses)
    # Another coin's curve is no market for the coin that it is quoted in.
    if pool.is_curve and pool.token.mint != state.target.address:
        return DecodedPools(addresses=addresses)
    return DecodedPools((pool.facing(state.target.address),), addresses=addresses)

"""From accounts that may be pools of a token to those pools, in one more request."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from tick.chains.solana.rpc.client import Account, SolanaRpc
from tick.chains.solana.venues import pump_curve
from tick.chains.solana.venues.catalog import venue_of
from tick.chains.solana.venues.pool import Pool
from tick.chains.solana.venues.venue import State, Subject
from tick.domain.unread import Unread, UnreadableError

_NAMED_ACCOUNTS = ("first_vault", "second_vault", "lp_mint")
_MALFORMED = Unread("one of its pools holds figures that make no sense", "Treat it as unchecked.")


@dataclass(frozen=True)
class Found:
    pools: tuple[Pool, ...] = ()
    migrated: frozenset[str] = frozenset()
    """The vault owners of its curves that have migrated."""
    explained: frozenset[str] = frozenset()
    """The addresses of all these pools and curves, and of their vaults."""
    unread: Unread | None = None

    def __add__(self, other: Self) -> "Found":
        pools = {pool.address: pool for pool in (*self.pools, *other.pools)}
        return Found(
            tuple(pools.values()),
            self.migrated | other.migrated,
            self.explained | other.explained,
            self.unread or other.unread,
        )


async def read_pools(rpc: SolanaRpc, subject: Subject, accounts: Mapping[str, Account]) -> Found:
    states = [
        state for address in accounts if (state := _state(address, accounts[address], subject))
    ]
    needed = [key for state in states for key in (*_named(state), *state.venue.linked(state))]
    linked = (await rpc.accounts(needed)).found if needed else {}
    return sum((_decode(replace(state, accounts=linked)) for state in states), Found())


def _state(address: str, account: Account, subject: Subject) -> State | None:
    """None unless it is a pool of this token: anyone can send tokens to another's pool."""
    if not (venue := venue_of(account)):
        return None
    fields = venue.layout.parse(account.data)
    if venue is pump_curve.VENUE:
        belongs = address == pump_curve.curve_address(subject.address)
    else:
        belongs = subject.address in (fields.first_mint, fields.get("second_mint"))
    return State(venue, address, fields, subject) if belongs and venue.decode else None


def _named(state: State) -> list[str]:
    return [state.fields[name] for name in _NAMED_ACCOUNTS if name in state.fields]


def _decode(state: State) -> Found:
    explained = frozenset([state.address, *_named(state)])
    try:
        pool = state.venue.decode and state.venue.decode(state)
    except UnreadableError as error:
        return Found(explained=explained, unread=error.unread)
    except ArithmeticError:
        return Found(explained=explained, unread=_MALFORMED)
    if pool is None:
        return Found((), frozenset([state.venue.authority or state.address]), explained)
    # Another coin's curve is no market for the coin that it is quoted in.
    if pool.is_curve and pool.token.mint != state.subject.address:
        return Found(explained=explained)
    return Found((pool.facing(state.subject.address),), explained=explained)

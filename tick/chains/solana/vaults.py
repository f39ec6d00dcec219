"""From a vault to its pool, on venues whose vaults all have one owner."""

from async_lru import alru_cache

from tick.chains.solana.addresses import key_bytes
from tick.chains.solana.rpc.client import Account, SolanaRpc
from tick.chains.solana.token_context import attempt
from tick.chains.solana.venues.catalog import BY_AUTHORITY, LARGEST_POOL_BYTES
from tick.chains.solana.venues.venue import Venue
from tick.domain.unread import Unread, UnreadableError
from tick.sources.hub import Sources

_VAULTS = ("first_vault", "second_vault")


class Vaults:
    def __init__(self, sources: Sources) -> None:
        self._rpc = sources.client(SolanaRpc)
        # A vault never changes pools.
        self.pool_of = alru_cache(maxsize=4096)(self._pool_of)

    async def _pool_of(self, vault: str, authority: str) -> str:
        """A trade names both the vault and its pool, and costs a third of a scan to read."""
        venue = BY_AUTHORITY[authority]
        neighbours = await attempt(self._neighbours(vault))
        if not isinstance(neighbours, Unread) and (pool := _holding(venue, vault, neighbours)):
            return pool
        for offset in venue.offsets(*_VAULTS):
            scanned = await self._rpc.scan(venue.program, {offset: key_bytes(vault)})
            if pool := _holding(venue, vault, scanned.found):
                return pool
        raise UnreadableError(
            "a venue holds some of the token in a pool that could not be found",
            "Check it elsewhere before you trade.",
        )

    async def _neighbours(self, vault: str) -> dict[str, Account]:
        keys = [key for it in await self._rpc.latest_transactions(vault, 1) for key in it.keys]
        return (await self._rpc.accounts(keys, head=LARGEST_POOL_BYTES)).found if keys else {}


def _holding(venue: Venue, vault: str, accounts: dict[str, Account]) -> str | None:
    for address, account in accounts.items():
        if venue.has_pool(account) and vault in map(venue.layout.parse(account.data).get, _VAULTS):
            return address
    return None

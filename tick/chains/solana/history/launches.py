"""Finds the transaction that created a token."""

from contextlib import suppress

from async_lru import alru_cache

from tick.chains.solana.addresses import metaplex_address
from tick.chains.solana.history.creation import Creation
from tick.chains.solana.history.pages import FIRST_LOOK
from tick.chains.solana.history.scanner import Scanner
from tick.chains.solana.rpc.history import TOO_SLOW
from tick.chains.solana.rpc.node import NEEDS_HELIUS
from tick.domain.unread import UnreadableError
from tick.sources.hub import Sources

# Others can name a mint's address before it is created.
_BEFORE_CREATION = (FIRST_LOOK, 200)


class Launches:
    """A creation cannot change, so it outlives the probe that read it."""

    def __init__(self, sources: Sources) -> None:
        self._scanner = sources.client(Scanner)
        self.of = alru_cache(maxsize=10_000)(self._read)

    async def _read(self, mint: str) -> Creation:
        try:
            return await self._among_first_of(mint, mint)
        except UnreadableError as error:
            if error.unread.remedy != NEEDS_HELIUS or error.unread == TOO_SLOW:
                raise
            # Its metadata was made with it, and few transactions name that.
            with suppress(UnreadableError):
                return await self._among_first_of(metaplex_address(mint), mint)
            raise

    async def _among_first_of(self, address: str, mint: str) -> Creation:
        for count in _BEFORE_CREATION:
            first = await self._scanner.oldest(address, count)
            for each in first.transactions:
                for created in each.created:
                    if created.launch.token == mint:
                        return created
            if not first.gap:
                break
        raise UnreadableError("the node's history lacks the token's creation", NEEDS_HELIUS)

"""What the parts of one token's probe have in common."""

from collections.abc import Awaitable, Callable, Sequence

from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.venue import Venue
from tick.chains.shared_reads import SharedReads, once
from tick.config.chain import Chain
from tick.domain.unread import UnreadableError
from tick.sources.base import Sources


class TokenContext(SharedReads):
    """A read that several parts need is a function of the look, marked `@once`."""

    scans_transfers = False
    """Whether the token's Transfer logs are read in any case, so that other reads may use them."""

    def __init__(
        self,
        address: str,
        chain: Chain,
        sources: Sources,
        venues: Sequence[Venue],
        snapshot: Snapshot | Callable[[], Awaitable[Snapshot]],
    ) -> None:
        super().__init__()
        self.address = address
        self.chain = chain
        self.sources = sources
        self.venues = venues
        self.methods: dict[str, str] = {}
        """By part of the probe, code-written sentences on how it was read."""
        self._snapshot = snapshot

    @property
    def venue_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(venue.name for venue in self.venues))

    @once
    async def snapshot(self) -> Snapshot:
        return self._snapshot if isinstance(self._snapshot, Snapshot) else await self._snapshot()

    @once
    async def code(self) -> bytes:
        code = await (await self.snapshot()).code(self.address)
        if not code:
            # A node that lags behind a launch. Code that is absent must not pass for harmless.
            raise UnreadableError("the RPC node has no code at this address yet")
        return code

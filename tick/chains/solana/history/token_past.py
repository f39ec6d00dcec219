"""One token's past, for the probe."""

from collections.abc import Collection

from tick.chains.shared_reads import SharedReads
from tick.config.chain import Chain
from tick.domain.history import History, Launch
from tick.domain.unread import UNSUPPORTED, UnreadableError
from tick.sources.hub import Sources


class TokenPast(SharedReads):
    def __init__(self, chain: Chain, sources: Sources, mint: str) -> None:
        super().__init__()
        self.method = ""

    async def launch(self) -> Launch:
        raise UnreadableError(UNSUPPORTED.cause, UNSUPPORTED.remedy)

    async def history(self) -> History:
        raise UnreadableError(UNSUPPORTED.cause, UNSUPPORTED.remedy)

    async def history_of(self, owners: Collection[str]) -> History:
        raise UnreadableError(UNSUPPORTED.cause, UNSUPPORTED.remedy)

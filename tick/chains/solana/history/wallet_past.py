"""Wallets' pasts, for the reader."""

from collections.abc import Collection, Mapping, Sequence

from tick.config.chain import Chain
from tick.domain.history import Funding, Launch
from tick.domain.unread import UNSUPPORTED, Unread, UnreadableError
from tick.sources.hub import Sources


class WalletPast:
    def __init__(self, chain: Chain, sources: Sources) -> None:
        self._chain = chain

    async def funding(self, wallets: Collection[str]) -> Mapping[str, Funding | Unread | None]:
        return dict.fromkeys(wallets, UNSUPPORTED)

    async def launches_by(self, deployer: str) -> Sequence[Launch]:
        raise UnreadableError(UNSUPPORTED.cause, UNSUPPORTED.remedy)

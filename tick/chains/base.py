"""What every chain can be asked. A read that fails raises UnreadableError."""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

from tick.config.chain import Chain
from tick.domain.history import Funding, History, Launch
from tick.domain.holders import Holders
from tick.domain.liquidity import Liquidity
from tick.domain.power import Powers
from tick.domain.quote import Quote
from tick.domain.sale import Sale, Tax
from tick.domain.token import Identity, Token
from tick.domain.unread import Unread


class TokenProbe(Protocol):
    """One look at one token. Its reads run concurrently and share what they fetch."""

    @property
    def method(self) -> str:
        """How the facts so far were read, and what was not read."""

    async def token(self) -> Token: ...

    async def sale(self) -> Sale: ...

    async def tax(self) -> Tax: ...

    async def powers(self) -> Powers: ...

    async def liquidity(self) -> Liquidity: ...

    async def holders(self) -> Holders: ...

    async def balances(self, owners: Collection[str]) -> Mapping[str, int]:
        """Read from the chain, since summed transfers are wrong for a rebasing token."""

    async def launch(self) -> Launch: ...

    async def history(self) -> History:
        """Bounded in requests and time, so that a busy token still gets an answer."""

    async def history_of(self, owners: Collection[str]) -> History:
        """These owners' own events in this token, for what `history` left unread."""

    def close(self) -> None:
        """Cancels the shared reads that are still running."""


class ChainReader(Protocol):
    chain: Chain

    async def identify(self, address: str) -> Identity: ...

    def probe(self, token: str) -> TokenProbe: ...

    async def quote(self, sell: str, buy: str, amount: int) -> Quote:
        """The best price on the venues that Tick reads itself. Either side may be NATIVE."""

    async def funding(
        self, wallets: Collection[str], spare_seconds: float = 0
    ) -> Mapping[str, Funding | Unread | None]:
        """None for a wallet that was read and has no funder. `spare_seconds` may be spent on
        reads that are slower and cost fewer credits."""

    async def launches_by(self, deployer: str) -> Sequence[Launch]:
        """Newest first, and bounded."""

"""The interfaces through which tools read a chain. A read that fails raises UnreadableError."""

from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Protocol

from tick.config.chain import Chain
from tick.domain.activity import Activity, PartyKind, WalletTransfer
from tick.domain.exposure import ApprovalScan, Delegation
from tick.domain.history import Funding, History, Launch
from tick.domain.holders import Holders
from tick.domain.holding import Holdings, Price, PriceResult
from tick.domain.liquidity import Liquidity
from tick.domain.power import Powers
from tick.domain.quote import Quote
from tick.domain.sale import Sale, Tax
from tick.domain.token import Identity, Token
from tick.domain.unread import Unread


class TokenProbe(Protocol):
    """Reads one token for one request. Its reads run concurrently and share what they fetch."""

    @property
    def method(self) -> str:
        """Sentences for the user on how the facts so far were read, and what was not read."""

    async def token(self) -> Token: ...

    async def sale(self) -> Sale: ...

    async def tax(self) -> Tax: ...

    async def powers(self) -> Powers: ...

    async def liquidity(self) -> Liquidity: ...

    async def holders(self) -> Holders: ...

    async def balances(self, owners: Collection[str]) -> Mapping[str, int]:
        """Read balances from the chain, since summed transfers are wrong for a rebasing token."""

    async def launch(self) -> Launch: ...

    async def history(self) -> History:
        """Return the token's events, within a budget so that a busy token still gets an answer."""

    async def history_of(self, owners: Collection[str]) -> History:
        """Return these owners' events in this token, to fill in what `history` left unread."""

    def close(self) -> None:
        """Cancel the shared reads that are still running."""


class ChainReader(Protocol):
    chain: Chain

    async def identify(self, address: str) -> Identity: ...

    def probe(self, token: str) -> TokenProbe: ...

    async def quote(self, sell: str, buy: str, amount: int) -> Quote:
        """Return the best price on the venues that Tick reads itself. Either side may be NATIVE."""

    async def funding(
        self, wallets: Collection[str], spare_seconds: float = 0
    ) -> Mapping[str, Funding | Unread | None]:
        """Return each wallet's first funding, or None if it was read and has no funder.

        `spare_seconds` may be spent on reads that are slower and cost fewer credits.
        """

    async def launches_by(self, deployer: str) -> Sequence[Launch]:
        """Return a bounded number of the deployer's launches, newest first."""


class Appraiser(Protocol):
    """Prices the assets of one wallet in the chain's own pools. Amounts are raw units."""

    concurrency: int
    """How many tokens to screen at a time."""
    max_screened: int
    prefers_aggregator: bool
    """Whether one aggregator quote costs fewer requests than searching for a token's pools."""

    async def cash_price(self, asset: str) -> Price:
        """Return the dollar price of the wrapped coin or of a stablecoin."""

    async def screen(self, token: str, amount: int) -> tuple[Token, PriceResult]:
        """Return the token's metadata and a cheap first price, from the most common venues."""

    async def multiplier(self, token: str) -> Decimal:
        """Return the factor by which wallet apps scale a screened token. Pools ignore it."""

    async def sell(self, token: str, amount: int) -> PriceResult:
        """Return the price for selling the whole amount in any pool that Tick can find."""

    async def day_growth(self, asset: str) -> Fraction | None:
        """Return today's dollar price over yesterday's, for the wrapped coin or a priced token."""

    def close(self) -> None:
        """Cancel the reads that are still running."""


class WalletProbe(Protocol):
    """Reads one wallet for one request. Its reads run concurrently and share what they fetch.

    `end` is a time on the event loop's clock. A read that it cuts short returns what it has and
    says in its result what is missing.
    """

    async def activity(self, seconds: int | None, end: float) -> Activity:
        """Return the transactions of the last `seconds` before the head block, or all of them."""

    async def holdings(self, end: float) -> Holdings: ...

    async def approvals(self, end: float) -> ApprovalScan: ...

    async def delegation(self) -> Delegation | None:
        """Return the code that the wallet has delegated to, or None if it runs none."""

    async def counterparty_transfers(
        self, address: str, assets: Collection[str], end: float
    ) -> Sequence[WalletTransfer]:
        """Return another address's latest transfers, including its outgoing ones of `assets`."""

    def appraiser(self) -> Appraiser:
        """Return a new appraiser, which the caller must close."""


class WalletReader(Protocol):
    """Reads the wallets of one chain. Get it from `Chains.wallets`."""

    method: str
    """Sentences for the user on how approvals and delegation are read, and what is not."""
    supports_delegation: bool

    async def probe(self, address: str) -> WalletProbe: ...

    async def party_kind(self, address: str) -> PartyKind:
        """Classify a counterparty. It is never FRESH, since that takes its funding history."""

    def exchange_name(self, address: str) -> str | None: ...

    def revoke_url(self, address: str) -> str:
        """Return a page where the wallet's owner can revoke its approvals."""


class NameResolver(Protocol):
    async def resolve(self, name: str) -> str:
        """Return the address that a name points to. A bad or unset name raises InputError."""

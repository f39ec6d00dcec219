"""What every venue and pool can be asked."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import IntFlag
from fractions import Fraction
from importlib import import_module
from typing import Any, ClassVar

from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.abi import Function
from tick.chains.evm.rpc.calls import Call, Log
from tick.chains.evm.rpc.logs.query import MinedLog
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.pool_logs import FactoryLogs, LpChanges, PoolLogs
from tick.config.chain import Chain
from tick.domain.liquidity import TRAP_FEE
from tick.domain.unread import Unread, UnreadableError

MOST_PROVIDERS = 20
"""The largest ones, which are read one by one."""
NEARLY_ALL = 98
"""With this percentage of a pool's holders known from state, the rest is not worth a scan."""
TRADE_GAS = 5_000_000
"""Several times what a token needs that swaps its tax and pays dividends inside a sale."""
NO_DEADLINE = 2**47


class Permission(IntFlag):
    """The PoolManager reads these from the low bits of the hook's address."""

    AFTER_REMOVE_LIQUIDITY_RETURNS_DELTA = 1 << 0
    AFTER_ADD_LIQUIDITY_RETURNS_DELTA = 1 << 1
    AFTER_SWAP_RETURNS_DELTA = 1 << 2
    BEFORE_SWAP_RETURNS_DELTA = 1 << 3
    AFTER_DONATE = 1 << 4
    BEFORE_DONATE = 1 << 5
    AFTER_SWAP = 1 << 6
    BEFORE_SWAP = 1 << 7
    AFTER_REMOVE_LIQUIDITY = 1 << 8
    BEFORE_REMOVE_LIQUIDITY = 1 << 9
    AFTER_ADD_LIQUIDITY = 1 << 10
    BEFORE_ADD_LIQUIDITY = 1 << 11
    AFTER_INITIALIZE = 1 << 12
    BEFORE_INITIALIZE = 1 << 13


@dataclass(frozen=True)
class Hook:
    address: str
    known: bool
    """It is a configured launchpad's own, whose charges are fixed at the launch."""
    sets_fee: bool
    """The pool's fee is dynamic, so the hook can raise it to the whole amount."""

    @property
    def permissions(self) -> Permission:
        return Permission(int(self.address, 16) & (1 << len(Permission)) - 1)

    @property
    def can_block_swaps(self) -> bool:
        return bool(self.permissions & (Permission.BEFORE_SWAP | Permission.AFTER_SWAP))

    @property
    def can_alter_amounts(self) -> bool:
        deltas = Permission.BEFORE_SWAP_RETURNS_DELTA | Permission.AFTER_SWAP_RETURNS_DELTA
        return self.sets_fee or bool(self.permissions & deltas)


@dataclass(frozen=True)
class LpHolding:
    holder: str
    size: int
    asset: str | None = None
    """The LP token, or the contract that issued the position's NFT."""
    nft: int | None = None


@dataclass(frozen=True)
class LpHolders:
    holdings: Sequence[LpHolding]
    total: int
    """The whole pool, in the unit of the holdings' sizes."""
    unread: Unread | None = None
    scattered: int = 0
    """Held by others, of whom each is known to have less than any listed."""


@dataclass(frozen=True)
class Fill:
    """A swap as the pool saw it: after the tax on the way in, before the tax on the way out."""

    amount_in: int
    amount_out: int
    """Of a sale, what the wallet was paid, after any hook's cut."""
    levy: Decimal = Decimal(0)
    """Percent that a hook or a launch's creator took beside the pool's fee. It is a tax that no
    balance of the token shows, and is already out of `amount_out`."""


@dataclass(frozen=True, kw_only=True)
class Pool(ABC):
    """A pool at one block, seen from `token`. The native coin goes by its wrapped address."""

    is_curve: ClassVar[bool] = False
    refuses_taxed_tokens: ClassVar[bool] = False
    """A sale fails unless all that was sent arrives."""
    moves_fee_out: ClassVar[bool] = False
    """Within the swap, so that its balance rises by less than it was paid."""
    venue: str
    address: str
    """What holds its tokens. All v4 pools share the PoolManager's."""
    router: str
    token: str
    quote: str
    wrapped_native: str | None
    depth: int
    """Raw units of the quote asset, for sizing trades: `backing` or, for a launch that buyers
    have yet to fund, its virtual reserve. Zero for an emptied pool."""
    backing: int
    """Raw units of the quote asset that sellers could take out."""
    tokens: int
    """Raw units of the token that buyers could take out."""
    price: Fraction
    """Raw units of the quote asset for one raw unit of the token."""
    fee: Decimal
    """Percent of each swap."""
    levy: Decimal = Decimal(0)
    """What a launchpad's record says that the creator takes of each swap, in percent."""
    hook: Hook | None = None

    @property
    def id(self) -> str:
        """What explorers know it by."""
        return self.address

    @property
    def is_trap(self) -> bool:
        return self.fee >= TRAP_FEE

    @property
    def token_reserve(self) -> int:
        """That of a constant-product pool with the same depth."""
        return self.depth // self.price if self.price else 0

    def other(self, asset: str) -> str:
        return self.quote if asset == self.token else self.token

    def pays_coin(self, asset: str) -> bool:
        return asset == self.quote == self.wrapped_native

    def price_impact(self, sell: str, fill: Fill) -> Decimal:
        """Percent by which a swap fell short of the pool's price, its fee and levy aside."""
        rate = self.price if sell == self.token else 1 / self.price
        ideal = fill.amount_in * rate * (1 - Fraction(self.fee + fill.levy) / 100)
        short = 1 - fill.amount_out / ideal if ideal > 0 else Fraction(0)
        return Decimal(int(max(Fraction(0), short) * 10**8)).scaleb(-6)

    def approvals(self, wallet: str, sell: str, amount: int) -> list[Call]:
        """What a wallet sends before it can swap."""
        if self.pays_coin(sell):
            return []
        return [Call(sell, erc20.APPROVE(self.router, amount), wallet)]

    async def funded_since(self, snapshot: Snapshot) -> int | None:
        """A time at which, by its own state, it already had liquidity."""
        return None

    @abstractmethod
    async def amount_out(self, snapshot: Snapshot, sell: str, amount: int) -> int:
        """What the pool pays for `amount` of either of its assets, after any levy and before the
        token's own tax. Zero where it cannot fill the swap."""

    @abstractmethod
    def swap(self, wallet: str, sell: str, amount: int) -> Call:
        """A swap as a wallet would send it, at any price and tolerant of tax. Where the quote
        asset is the wrapped native coin, the wallet pays and is paid in the coin itself."""

    @abstractmethod
    def fill(self, sell: str, logs: Sequence[Log]) -> Fill | None:
        """The wallet's own swap among the logs of `swap`."""

    @abstractmethod
    async def provision(self, snapshot: Snapshot, logs: PoolLogs) -> LpHolders:
        """Who holds its LP tokens or its positions."""

    @abstractmethod
    async def changes(self, snapshot: Snapshot, logs: PoolLogs) -> LpChanges:
        """What providers have put in and taken out."""


@dataclass(frozen=True)
class FoundPools:
    pools: Sequence[Pool] = ()
    unread: Unread | None = None
    """Why there may be more."""


@dataclass(frozen=True)
class PoolHints:
    """What may name a token's pools."""

    listed: Collection[str]
    """Addresses and ids from an index."""
    transfers: Sequence[MinedLog]
    """The token's newest."""


class Venue(ABC):
    name: str
    vault: str | None = None
    """A contract that holds the tokens of all its pools."""
    creations: FactoryLogs | None = None
    """Of a factory whose logs begin with a pool's two assets."""

    async def pools(self, snapshot: Snapshot, token: str, quote: str) -> Sequence[Pool]:
        """Its pools between two assets that need no logs to be found, emptied ones too."""
        return ()

    async def launched(self, snapshot: Snapshot, token: str) -> Sequence[Pool]:
        """Where a token that this venue launched trades, against whatever asset."""
        return ()

    async def custodians(self, snapshot: Snapshot, token: str) -> Collection[str]:
        """Its contracts that may hold the token for traders, even while no pool is open."""
        return [self.vault] if self.vault else []

    async def search(
        self, snapshot: Snapshot, logs: PoolLogs, token: str, quotes: Collection[str]
    ) -> FoundPools:
        """The token's pools against any of many assets, from the logs of their creation."""
        if self.creations is None:
            return FoundPools()
        created = await self.creations.of(snapshot, logs, token)
        paired = {asset for _, fields in created.found for asset in fields[:2] if asset in quotes}
        found = await asyncio.gather(*(self.pools(snapshot, token, quote) for quote in paired))
        return FoundPools([pool for pools in found for pool in pools], created.unread)

    async def follow(
        self,
        snapshot: Snapshot,
        logs: PoolLogs,
        token: str,
        quotes: Collection[str],
        leads: PoolHints,
    ) -> Sequence[Pool]:
        """The pools that the leads name, for a node without the old logs that `search` needs."""
        return ()

    async def guess(
        self, snapshot: Snapshot, token: str, quotes: Collection[str]
    ) -> Sequence[Pool]:
        """The pools that a bounded search of state finds, which is heavy work for the node."""
        return ()

    async def has_pool(self, snapshot: Snapshot, address: str, assets: tuple[str, str]) -> bool:
        """Whether the venue itself vouches for a contract that claims to be this pool."""
        return False

    async def pool_assets(self, snapshot: Snapshot, logs: PoolLogs, pool: str) -> tuple[str, ...]:
        """For a pool of its own that does not name its assets as a pair does: an id, a curve."""
        return ()


async def venue_view(snapshot: Snapshot, contract: str, function: Function, *arguments: Any) -> Any:
    """A view of a venue's own contract, which has no reason to revert."""
    answer = await snapshot.view(contract, function, *arguments, multicall=True)
    if answer is None:
        raise misconfigured()
    return answer


def misconfigured() -> UnreadableError:
    return UnreadableError(
        "a configured venue does not answer as an exchange of its kind",
        "The operator should check its addresses.",
    )


def venues_of(chain: Chain) -> list[Venue]:
    return [
        import_module(f"tick.chains.evm.venues.{entry.kind}").VENUE(entry, chain)
        for entry in chain.venues
    ]

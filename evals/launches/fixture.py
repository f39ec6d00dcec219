"""A synthetic launch: one token, its constant-product pools and its events, with no chain behind
them."""

from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from itertools import count

from tick.domain.history import Funding, Launch, LiquidityChange, Trade, Transfer
from tick.domain.holders import HolderKind
from tick.domain.quote import NATIVE

SUPPLY = 10**18
COIN = 10**9
COIN_USD = 150
START = 1_790_000_000


def percent(share: float) -> int:
    return SUPPLY // 10**8 * round(share * 10**6)


@dataclass
class Pool:
    address: str
    tokens: int
    coins: int
    fee_bps: int


class LaunchFixture:
    def __init__(self) -> None:
        self.time, self.block = START, 1
        self.events: list[Transfer | Trade | LiquidityChange] = []
        self.balances = Counter[str]()
        self.funding: dict[str, Funding] = {}
        self.kinds: dict[str, HolderKind] = {}
        self.busy: set[str] = set()
        self.pools: list[Pool] = []
        self._numbers = count(1)
        self.token = self.address()
        self.exchange = self.address(HolderKind.EXCHANGE)
        self.bridge = self.address()
        self.busy |= {self.exchange, self.bridge}

    def address(self, kind: HolderKind | None = None) -> str:
        address = f"0x{'a' * 8}{next(self._numbers):032d}"
        if kind:
            self.kinds[address] = kind
        return address

    def transaction(self) -> str:
        return f"0x{next(self._numbers):064d}"

    def wait(self, seconds: int) -> None:
        self.time, self.block = self.time + seconds, self.block + 1 + seconds

    def wallet(
        self, funder: str | None = None, asset: str = NATIVE, usd: int = 200, age: int = 10**7
    ) -> str:
        """Create a wallet funded `age` seconds before the launch, by default long ago and from the
        exchange."""
        wallet, funder = self.address(), funder or self.exchange
        event, amount = (self.transaction(), 0, START - age), usd * COIN // COIN_USD
        flags = funder == self.exchange, funder in self.busy
        self.funding[wallet] = Funding(*event, wallet, funder, asset, amount, Decimal(usd), *flags)
        return wallet

    def create(self, dev: str) -> None:
        self.launch = Launch(*self._now(), self.token, dev)
        self.transfer(None, dev, SUPPLY)

    def open_pool(self, provider: str, tokens: int, coins: int, fee_bps: int = 30) -> Pool:
        pool = Pool(self.address(HolderKind.POOL), 0, coins, fee_bps)
        self.pools.append(pool)
        self._move(provider, pool.address, tokens)
        pool.tokens = tokens
        self.events.append(LiquidityChange(*self._now(), provider, pool.address, tokens))
        return pool

    def buy(self, trader: str, amount: int, pool: int = 0, together: str | None = None) -> int:
        """Buy, and return the tokens received. That may be less than `amount`, as no pool sells
        most of its reserve at once."""
        at = self.pools[pool]
        amount = min(amount, at.tokens // 2)
        cost = at.coins * amount // (at.tokens - amount)
        at.tokens, at.coins = at.tokens - amount, at.coins + cost
        self._move(at.address, trader, amount)
        paid = cost * (10_000 + at.fee_bps) // 10_000
        self.events.append(
            Trade(*self._now(together), trader, at.address, True, amount, NATIVE, paid)
        )
        return amount

    def sell(self, trader: str, amount: int, pool: int = 0, together: str | None = None) -> None:
        at = self.pools[pool]
        worth = at.coins * amount // (at.tokens + amount)
        at.tokens, at.coins = at.tokens + amount, at.coins - worth
        self._move(trader, at.address, amount)
        got = worth * (10_000 - at.fee_bps) // 10_000
        self.events.append(
            Trade(*self._now(together), trader, at.address, False, amount, NATIVE, got)
        )

    def transfer(self, sender: str | None, recipient: str | None, amount: int) -> None:
        self._move(sender, recipient, amount)
        self.events.append(Transfer(*self._now(), self.token, sender, recipient, amount))

    def _move(self, sender: str | None, recipient: str | None, amount: int) -> None:
        if sender:
            if self.balances[sender] < amount:
                raise ValueError("a wallet spent more than it has")
            self.balances[sender] -= amount
        if recipient:
            self.balances[recipient] += amount

    def _now(self, transaction: str | None = None) -> tuple[str, int, int]:
        return transaction or self.transaction(), self.block, self.time

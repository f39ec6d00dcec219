"""Wallets' pasts, for the reader."""

import asyncio
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from async_lru import alru_cache

from tick.chains.solana.exchanges import EXCHANGES
from tick.chains.solana.history.first_money import STABLECOIN_DECIMALS, FirstMoney, FirstMoneyFinder
from tick.chains.solana.history.hubs import Hubs
from tick.chains.solana.history.scanner import Scanner
from tick.chains.solana.rpc.history import TOO_SLOW, SolanaHistory
from tick.chains.solana.rpc.plan import FREE_RATE
from tick.domain.amounts import whole_units
from tick.domain.history import Funding, Launch
from tick.domain.quote import NATIVE
from tick.domain.unread import Unread, UnreadableError
from tick.sources.hub import Sources

_LATEST_OF_A_DEPLOYER = 300
# No service that pays the public runs on less.
_FLOAT_LAMPORTS = 25 * 10**9


class WalletPast:
    def __init__(self, sources: Sources) -> None:
        self._calls = sources.client(SolanaHistory)
        self._scanner = sources.client(Scanner)
        self._finder = sources.client(FirstMoneyFinder)
        self._hubs = sources.client(Hubs)
        self.launches_by = alru_cache(maxsize=1000, ttl=30)(self._launches_by)

    async def funding(
        self, wallets: Collection[str], spare_seconds: float = 0
    ) -> Mapping[str, Funding | Unread | None]:
        traced = self._traceable(wallets)
        firsts: dict[str, FirstMoney | Unread | None] = dict.fromkeys(wallets, TOO_SLOW)
        firsts |= zip(traced, await asyncio.gather(*map(self._first, traced)), strict=True)
        found = {wallet: each for wallet, each in firsts.items() if isinstance(each, FirstMoney)}
        funded = Counter(each.funder for each in found.values())
        rate = self._calls.node.rate
        hurried = 0 < rate <= FREE_RATE and len(funded) > rate * spare_seconds
        fundings = await asyncio.gather(
            *(
                self._funding(w, each, funded[each.funder] > 1 or self._asks(w, each, hurried))
                for w, each in found.items()
            )
        )
        without = {w: each for w, each in firsts.items() if not isinstance(each, FirstMoney)}
        return without | dict(zip(found, fundings, strict=True))

    def _traceable(self, wallets: Collection[str]) -> list[str]:
        """Each new wallet takes a transaction or more, and one of many can show no link."""
        known = [wallet for wallet in wallets if self._finder.is_known(wallet)]
        new = [wallet for wallet in wallets if wallet not in known]
        traced = known + new[: int(min(len(new), self._calls.allowance()))]
        return traced if len(traced) >= min(2, len(wallets)) else known

    async def _launches_by(self, deployer: str) -> Sequence[Launch]:
        latest = await self._scanner.newest(deployer, _LATEST_OF_A_DEPLOYER)
        return [
            created.launch
            for transaction in reversed(latest.transactions)
            for created in transaction.created
            if created.is_coin and created.launch.deployer == deployer
        ]

    async def _first(self, wallet: str) -> FirstMoney | Unread | None:
        try:
            return await self._finder.of(wallet)
        except UnreadableError as error:
            return error.unread

    async def _funding(self, wallet: str, first: FirstMoney, ask: bool) -> Funding | Unread:
        payment, funder = first.payment, first.funder
        is_exchange = first.from_exchange or funder in EXCHANGES
        try:
            is_busy = is_exchange or (ask and await self._hubs.is_busy(funder))
        except UnreadableError as error:
            return error.unread
        usd = None if payment.asset == NATIVE else whole_units(payment.amount, STABLECOIN_DECIMALS)
        stamp = (payment.transaction, payment.block, payment.time)
        return Funding(
            *stamp, wallet, funder, payment.asset, payment.amount, usd, is_exchange, is_busy
        )

    def _asks(self, wallet: str, first: FirstMoney, hurried: bool) -> bool:
        """A small funder of a single wallet is asked about only for the listing, which makes the
        next hop cheap and takes a request more. A funder's funder needs none."""
        small = first.payment.asset == NATIVE and 0 < (first.funder_lamports or 0) < _FLOAT_LAMPORTS
        return not (small and (hurried or self._hubs.has_listed(wallet)))

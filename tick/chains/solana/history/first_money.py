"""Finds the payment with which a wallet began."""

from collections.abc import Iterable
from dataclasses import dataclass

from async_lru import alru_cache

from tick.chains.solana.history.decoder import Decoded
from tick.chains.solana.history.hubs import Hubs
from tick.chains.solana.history.pages import FIRST_LOOK
from tick.chains.solana.history.scanner import Scanner, Stretch
from tick.chains.solana.rpc.helius_wallet import HeliusWallet
from tick.chains.solana.rpc.node import NEEDS_HELIUS
from tick.config.chain import SOLANA
from tick.domain.history import Transfer
from tick.domain.quote import NATIVE
from tick.domain.unread import UnreadableError
from tick.sources.hub import Sources

# Address poisoners and airdrops send less, and no wallet can open an account and trade on it.
_DUST_LAMPORTS = 3_000_000
STABLECOIN_DECIMALS = 6
# Transactions read from the start: most wallets begin with their funding.
_ATTEMPTS = (FIRST_LOOK, 100)


@dataclass(frozen=True)
class FirstMoney:
    payment: Transfer
    funder: str
    funder_lamports: int | None = None
    """What the funder had at the time."""
    from_exchange: bool = False


class _NeverFundedError(Exception):
    """An exception, so that it is not cached: the money may yet come."""


class FirstMoneyFinder:
    def __init__(self, sources: Sources) -> None:
        self._scanner = sources.client(Scanner)
        self._hubs = sources.client(Hubs)
        self._helius = sources.client(HeliusWallet)
        stablecoins = sources.settings.chains[SOLANA].stablecoins
        self._dust = dict.fromkeys(stablecoins, 10**STABLECOIN_DECIMALS) | {NATIVE: _DUST_LAMPORTS}
        self._cached = alru_cache(maxsize=50_000)(self._find)

    def is_known(self, wallet: str) -> bool:
        return self._cached.cache_contains(wallet)

    async def of(self, wallet: str) -> FirstMoney | None:
        try:
            return await self._cached(wallet)
        except _NeverFundedError:
            return None

    async def _find(self, wallet: str) -> FirstMoney:
        # Where a listing has been made anyway, this costs a tenth of a search.
        if opening := await self._hubs.known_opening(wallet):
            first = Stretch(await self._scanner.fetch(opening))
            await self._require_the_start(wallet, first)
            if found := self._first(wallet, first.transactions):
                return found
        try:
            return await self._search(wallet)
        except UnreadableError:
            # It costs ten times a search, and knows neither stablecoins nor dust.
            known = await self._helius.funded_by(wallet)
            if known is None or known.lamports < _DUST_LAMPORTS:
                raise
            stamp = (known.signature, known.slot, known.timestamp)
            payment = Transfer(*stamp, NATIVE, known.funder, wallet, known.lamports)
            return FirstMoney(payment, known.funder, None, known.funder_type == "exchange")

    async def _search(self, wallet: str) -> FirstMoney:
        for count in _ATTEMPTS:
            first = await self._scanner.oldest(wallet, count, is_wallet=True)
            await self._require_the_start(wallet, first)
            if found := self._first(wallet, first.transactions):
                return found
            if not first.gap:
                raise _NeverFundedError
        raise UnreadableError(
            "a wallet's first transactions do not show who funded it", "Treat it as untraced."
        )

    async def _require_the_start(self, wallet: str, first: Stretch) -> None:
        """A node that drops old blocks would pass off a later payment as the first."""
        had_money = any(each.lamports.get(wallet) for each in first.transactions[:1])
        if had_money and await self._scanner.drops_old_blocks():
            raise UnreadableError("the node keeps only recent history", NEEDS_HELIUS)

    def _first(self, wallet: str, read: Iterable[Decoded]) -> FirstMoney | None:
        for transaction in read:
            payments = [
                FirstMoney(event, event.sender, transaction.lamports.get(event.sender))
                for asset, dust in self._dust.items()
                for event in transaction.of(asset)
                if isinstance(event, Transfer)
                and event.sender
                and event.recipient == wallet
                and event.amount >= dust
            ]
            if payments:
                return max(payments, key=lambda p: p.payment.amount // self._dust[p.payment.asset])
        return None

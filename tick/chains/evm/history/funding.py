"""Who gave wallets their first money."""

import asyncio
from collections.abc import Awaitable, Collection
from contextlib import suppress
from decimal import Decimal

from tick.chains.evm.history.client import HistoryClient
from tick.chains.evm.history.coin_funding import (
    indexed_payment,
    quickly_searched_payment,
    searched_payment,
)
from tick.chains.evm.history.exchanges import exchange_of
from tick.chains.evm.history.old_balances import OldBalances
from tick.chains.evm.history.payment import Payment
from tick.chains.evm.history.stable_funding import StableReceipts
from tick.chains.evm.identify import is_wallet_code
from tick.chains.evm.pricing import Prices, usual_prices
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.token_context import TokenContext
from tick.chains.shared_reads import SharedReads, once
from tick.domain.history import BUSY_TRANSACTIONS, Funding
from tick.domain.quote import NATIVE
from tick.domain.unread import TIMED_OUT, Unread, UnreadableError

# Two hops are traced in turn, and what was found of each must still reach the check.
_SECONDS = 3
# Blocks asked about in one round trip, for all wallets together, and the bounds for each.
_PROBES, _FEWEST_PROBES, _MOST_PROBES = 200, 4, 32
_FEW_PROBES = 48
"""In place of the first, on a node that is pruned or limits requests."""
# About what a search takes for all wallets together, and Blockscout's free wallets a second.
_SEARCH_REQUESTS, _INDEX_RATE = 24, 5


class FundingTrace(SharedReads):
    def __init__(self, past: HistoryClient, coin: TokenContext, wallets: Collection[str]) -> None:
        """`coin` is a look at the wrapped native coin, which prices it."""
        super().__init__()
        self._past, self._coin, self._wallets = past, coin, wallets

    async def first_funding(self, wallet: str) -> Funding | Unread | None:
        try:
            async with asyncio.timeout(_SECONDS):
                funding = await self._trace(wallet)
        except TimeoutError:
            return TIMED_OUT
        except UnreadableError as error:
            return self._past.index.offered_for(error.unread)
        if funding:
            self._past.fundings[wallet] = funding
        return funding

    async def _trace(self, wallet: str) -> Funding | None:
        coin, stable, _ = await asyncio.gather(
            self._coin_payment(wallet), self._stable(), self._prices()
        )
        move = stable.earliest(wallet)
        if isinstance(coin, Payment) and not (move and (move.block, move.position) < coin[:2]):
            return await self._funding(wallet, coin)
        if isinstance(coin, Unread) and not move:
            raise UnreadableError.of(coin)
        if not isinstance(coin, Payment):
            move = await stable.first(wallet)
        funding = await self._funding(wallet, await stable.payment(move)) if move else None
        if isinstance(coin, Unread) and funding and funding.funder_is_busy:
            # Coin may have come first. A private payer is a link all the same; a hub clears nobody.
            raise UnreadableError.of(coin)
        return funding

    async def _coin_payment(self, wallet: str) -> Payment | Unread | None:
        """Old state first, since it costs no credits, unless the node's rate makes it slower."""
        past, indexed = self._past, None
        rate = past.state.requests_per_second
        if past.index.available and 0 < rate * len(self._wallets) < _SEARCH_REQUESTS * _INDEX_RATE:
            indexed = await _or_unread(indexed_payment(past, wallet))
            # An index that lags knows of no payment.
            if isinstance(indexed, Payment):
                return indexed
        searched = await _or_unread(self._searched_payment(wallet))
        if isinstance(searched, Unread) and past.index.available:
            return indexed or await _or_unread(indexed_payment(past, wallet))
        return searched

    async def _searched_payment(self, wallet: str) -> Payment | None:
        """The search does not wait for the head, so a wallet may be newer than its blocks."""
        probes = min(max(_PROBES // len(self._wallets), _FEWEST_PROBES), _MOST_PROBES)
        kept = await self._kept()
        if kept.start or self._past.state.requests_per_second:
            probes = min(max(_FEW_PROBES // len(self._wallets), _FEWEST_PROBES), _FEW_PROBES // 2)
            if payment := await self._quick_payment(wallet, kept, probes):
                return payment
        payment = await searched_payment(self._past, wallet, kept, probes)
        if payment or (head := await self._newest_block()) in kept:
            return payment
        return await searched_payment(self._past, wallet, range(kept.start, head + 1), probes)

    async def _quick_payment(self, wallet: str, kept: range, probes: int) -> Payment | None:
        is_nitro = (await self._coin.snapshot()).head.block.l1_number is not None
        balances = await self._old_balances()
        return await quickly_searched_payment(
            self._past, wallet, kept, probes, balances, small_blocks=is_nitro
        )

    @once
    async def _old_balances(self) -> OldBalances:
        return OldBalances(self._past.state, self._wallets, await self._kept())

    @once
    async def _kept(self) -> range:
        """Asked once, so that a node without old state is not asked in vain for each wallet."""
        head = await self._recent_head()
        return range(await self._past.oldest_state(head), head + 1)

    @once
    async def _newest_block(self) -> int:
        return (await self._past.latest.head()).block.number

    async def _recent_head(self) -> int:
        return self._past.heads.get(None) or (await self._coin.snapshot()).block

    @once
    async def _stable(self) -> StableReceipts:
        return await StableReceipts.read(self._past, await self._coin.snapshot(), self._wallets)

    async def _prices(self) -> Prices | None:
        with suppress(UnreadableError):
            return await usual_prices(self._coin)
        return None

    async def _funding(self, wallet: str, payment: Payment) -> Funding:
        block, _, transaction, time, payer, asset, amount = payment
        is_exchange = exchange_of(payer) is not None
        is_busy = is_exchange or await self._is_busy(payer)
        time = time or await self._past.records.time(block)
        usd = await self._usd(asset, amount)
        return Funding(
            transaction, block, time, wallet, payer, asset, amount, usd, is_exchange, is_busy
        )

    async def _usd(self, asset: str, amount: int) -> Decimal | None:
        if asset != NATIVE:
            return Decimal(amount) / (await self._stable()).dollar[asset]
        prices = await self._prices()
        return prices.usd(self._coin.address, amount) if prices else None

    async def _is_busy(self, payer: str) -> bool:
        if payer == ZERO_ADDRESS:
            # Minted, as by a bridge.
            return True
        state, index = self._past.latest, self._past.index
        nonce, code = await asyncio.gather(
            state.nonce(payer, "latest"), state.code(payer, "latest")
        )
        if is_wallet_code(code):
            return nonce >= BUSY_TRANSACTIONS
        if not index.available:
            raise UnreadableError(
                "a contract first paid a wallet, and a plain RPC node does not show whom it serves",
                "Check it elsewhere.",
            )
        return await index.dealings(payer) >= BUSY_TRANSACTIONS


async def _or_unread(reading: Awaitable[Payment | None]) -> Payment | Unread | None:
    try:
        return await reading
    except UnreadableError as error:
        return error.unread

"""Reads stablecoin payments and transfers on Solana.

A payment names only the seller's token account, while a wallet signs whatever it sends. So the
wallet's own list of transactions shows its outflows, however many payments it receives.
"""

import asyncio
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from tick.chains.solana.addresses import EXCHANGES, associated_account
from tick.chains.solana.rpc.client import SolanaRpc
from tick.chains.solana.token_accounts import read_mint
from tick.chains.solana.token_context import take_snapshot
from tick.chains.solana.wallet.x402 import DigestReader, DigestTransfer, RecentDigests
from tick.config.chain import Chain
from tick.domain.activity import TOO_ACTIVE
from tick.domain.amounts import whole_units
from tick.domain.figure import Source
from tick.domain.unread import Unread
from tick.domain.x402 import (
    TRACE_SECONDS,
    WINDOW_SECONDS,
    SellerPayments,
    StablecoinTransfer,
    TransferHistory,
)
from tick.sources.base import Sources

MOST_PAYMENTS = 5_000
_MOST_TRANSACTIONS, _SAMPLE = 1_000, 100
_MOST_DELEGATED = 5
_OTHER_ACCOUNT = Unread(
    "a wallet pays from another token account than its usual one", "Check it elsewhere too."
)


@dataclass(frozen=True)
class SolanaPaymentsReader:
    reader: DigestReader
    source: Source
    now: int
    coins: Mapping[str, tuple[str, int]]
    """Each stablecoin's token program and decimals."""

    @classmethod
    async def open(cls, chain: Chain, sources: Sources) -> Self:
        rpc = sources.client(SolanaRpc)
        snapshot, mints = await asyncio.gather(
            take_snapshot(rpc, chain.stablecoins[0]), rpc.accounts(chain.stablecoins)
        )
        coins = {
            address: (account.owner, mint.decimals)
            for address, account in mints.found.items()
            if (mint := read_mint(account))
        }
        source = snapshot.source
        now = int(source.time.timestamp() if source.time else time.time())
        return cls(sources.client(DigestReader), source, now, coins)

    def is_exchange(self, address: str) -> bool:
        return address in EXCHANGES

    async def sales(self, seller: str, end: float) -> SellerPayments:
        accounts = [associated_account(seller, mint, of[0]) for mint, of in self.coins.items()]
        since = self.now - WINDOW_SECONDS + 1
        reads = await asyncio.gather(
            *(self.reader.since(each, since, MOST_PAYMENTS, end, older=False) for each in accounts)
        )
        moves = self._transfers(reads, lambda sent: sent.is_payment and sent.recipient == seller)
        payments = [move for move in moves if move.in_window]
        return SellerPayments(self.source, payments, await self._unread(reads, WINDOW_SECONDS))

    async def payouts(self, wallet: str, end: float) -> TransferHistory:
        return await self._sent(wallet, _MOST_TRANSACTIONS, end)

    async def outflows(
        self, quiet: Sequence[str], busy: Sequence[str], end: float
    ) -> dict[str, TransferHistory]:
        most = dict.fromkeys(quiet, _MOST_TRANSACTIONS) | dict.fromkeys(busy, _SAMPLE)
        sent = await asyncio.gather(*(self._sent(wallet, most[wallet], end) for wallet in most))
        return dict(zip(most, sent, strict=True))

    async def inflows(
        self, wallets: Sequence[str], coins: Collection[str], end: float
    ) -> dict[str, TransferHistory]:
        received = await asyncio.gather(*(self._received(each, coins, end) for each in wallets))
        return dict(zip(wallets, received, strict=True))

    async def origin(self, transfer: StablecoinTransfer) -> str:
        """Return the sender, since a program spends straight from the owner's token account."""
        return transfer.sender

    async def _received(self, wallet: str, coins: Collection[str], end: float) -> TransferHistory:
        """Return what the wallet received. A frequent payer's funding is older than its many
        payments, so the first transactions of a long history are read too."""
        accounts = [associated_account(wallet, mint, self.coins[mint][0]) for mint in coins]
        since = self.now - TRACE_SECONDS
        reads = await asyncio.gather(
            *(self.reader.since(each, since, _SAMPLE, end, older=True) for each in accounts)
        )
        long = [each for each, read in zip(accounts, reads, strict=True) if read.overflows]
        reads += await asyncio.gather(*(self.reader.first(each, end) for each in long))
        unread = await self._unread(reads, TRACE_SECONDS)
        if not (unread or self._transfers(reads, lambda sent: sent.sender == wallet)):
            unread = _OTHER_ACCOUNT
        moves = self._transfers(reads, lambda sent: sent.recipient == wallet)
        return TransferHistory(moves, unread, bool(long))

    async def _sent(self, wallet: str, most: int, end: float) -> TransferHistory:
        since = self.now - TRACE_SECONDS
        own = await self.reader.since(wallet, since, most, end, older=True)
        # A delegate's transaction names only the token account, not the wallet that owns it.
        delegated = [] if own.overflows else [a for each in own.digests for a in each.delegated]
        accounts = list(dict.fromkeys(delegated))
        more = await asyncio.gather(
            *(
                self.reader.since(account, since, most, end, older=True)
                for account in accounts[:_MOST_DELEGATED]
            )
        )
        moves = self._transfers([own, *more], lambda sent: sent.sender == wallet)
        skipped = TOO_ACTIVE if accounts[_MOST_DELEGATED:] else None
        unread = await self._unread([own, *more], TRACE_SECONDS)
        return TransferHistory(moves, unread or skipped, own.overflows)

    async def _unread(self, reads: Iterable[RecentDigests], seconds: int) -> Unread | None:
        cut = next((read.unread for read in reads if read.unread), None)
        return cut or await self.reader.why_short(self.source.block or 0, seconds)

    def _transfers(
        self, reads: Iterable[RecentDigests], wanted: Callable[[DigestTransfer], bool]
    ) -> list[StablecoinTransfer]:
        unique = {digest.signature: digest for read in reads for digest in read.digests}
        return [
            StablecoinTransfer(
                digest.signature,
                digest.place,
                sent.sender,
                sent.recipient,
                whole_units(sent.amount, self.coins[sent.mint][1]),
                digest.time > self.now - WINDOW_SECONDS,
                sent.mint,
            )
            for digest in unique.values()
            for sent in digest.moves
            if sent.mint in self.coins and wanted(sent)
        ]

"""Finds wallets' first stablecoin payments, with one log scan for all of them."""

import asyncio
from collections.abc import Collection, Mapping
from functools import cached_property, partial

from tick.chains.evm.history.client import HistoryClient
from tick.chains.evm.history.native_funding import Payment
from tick.chains.evm.history.transfer_logs import (
    TransferLog,
    decode_transfers,
    trace_paths,
    transfer_query,
)
from tick.chains.evm.history.transfer_scan import contiguous_blocks
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.blockscout import whole_list
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.rpc.logs.query import NARROW_NODE, LogBudget, LogScan
from tick.chains.evm.snapshot import Snapshot
from tick.domain.unread import UnreadableError

_BUDGET = LogBudget(requests=8, seconds=1.5, logs=5_000, calls=48)


class StablecoinPayments:
    def __init__(
        self, client: HistoryClient, snapshot: Snapshot, scan: LogScan, dollar: Mapping[str, int]
    ) -> None:
        self._client, self._snapshot, self._scan = client, snapshot, scan
        self.dollar = dollar
        """For each stablecoin, the raw amount of one dollar."""

    @classmethod
    async def read(
        cls, client: HistoryClient, snapshot: Snapshot, wallets: Collection[str]
    ) -> "StablecoinPayments":
        coins = client.chain.stablecoins
        blocks = range(snapshot.block + 1 if coins else 0)
        scan, decimals = await asyncio.gather(
            client.logs.read(transfer_query(coins, recipients=wallets), blocks, _BUDGET),
            asyncio.gather(*(snapshot.view(coin, erc20.DECIMALS) for coin in coins)),
        )
        dollar = {coin: 10 ** (places or 0) for coin, places in zip(coins, decimals, strict=True)}
        return cls(client, snapshot, scan, dollar)

    def earliest(self, wallet: str) -> TransferLog | None:
        """Return the wallet's earliest payment in the blocks that were read, ignoring dust."""
        paid = (
            transfer
            for transfer in self._transfers
            if transfer.recipient == wallet != transfer.sender
        )
        return next(
            (transfer for transfer in paid if transfer.amount >= self.dollar[transfer.token]), None
        )

    async def first(self, wallet: str) -> TransferLog | None:
        """Return the wallet's first payment ever. Raises if neither logs nor Blockscout show it."""
        try:
            await self._prove_earliest(wallet)
        except UnreadableError:
            if not self._client.index.available:
                raise
            return await self._indexed(wallet)
        return self.earliest(wallet)

    async def _indexed(self, wallet: str) -> TransferLog | None:
        received = await whole_list(partial(self._client.index.token_transfers, wallet, "to"))
        paid = (
            TransferLog(
                block=each.block_number or 0,
                log_index=each.log_index,
                time=each.time,
                transaction=each.transaction_hash,
                position=0,
                token=each.token,
                sender=each.sender.hash,
                recipient=wallet,
                amount=each.value,
            )
            for each in received
            if each.token in self.dollar and each.value and each.value >= self.dollar[each.token]
        )
        return min(paid, default=None)

    async def _prove_earliest(self, wallet: str) -> None:
        """Raises unless the wallet had no stablecoin before the blocks that were read."""
        if not self._scan.unread:
            return
        coins, snapshot = self._client.chain.stablecoins, self._snapshot
        blocks = contiguous_blocks(range(snapshot.block + 1), self._scan.unread, oldest_first=False)
        spent, balances = await asyncio.gather(
            self._client.logs.read(transfer_query(coins, [wallet]), blocks, _BUDGET),
            asyncio.gather(*(snapshot.view(coin, erc20.BALANCE_OF, wallet) for coin in coins)),
        )
        before = dict(zip(coins, balances, strict=True))
        if not (spent.unread or None in balances):
            for transfer in decode_transfers(spent.logs):
                before[transfer.token] += transfer.amount
            for transfer in self._transfers:
                if transfer.recipient == wallet and transfer.block in blocks:
                    before[transfer.token] -= transfer.amount
            first = self.earliest(wallet)
            if first and all(before[coin] < self.dollar[coin] for coin in coins):
                return
        cause = self._scan.cause or NARROW_NODE
        raise UnreadableError.of(cause)

    async def payment(self, transfer: TransferLog) -> Payment:
        """Trace a transfer back to the coins' owner, past any contract that forwarded them."""
        receipt = await self._client.records.receipt(transfer.transaction)
        transfers = decode_transfers(log for log in receipt.logs if log.address == transfer.token)
        paths = trace_paths(transfers, {transfer.recipient, ZERO_ADDRESS})
        arriving = (path for path in paths if path.last_log == transfer.log_index)
        largest = max(arriving, key=lambda path: path.amount, default=None)
        payer = largest.origin if largest else transfer.sender
        place = (transfer.block, transfer.position, transfer.transaction, transfer.time)
        return Payment(*place, payer, transfer.token, transfer.amount)

    @cached_property
    def _transfers(self) -> list[TransferLog]:
        return [
            transfer
            for transfer in decode_transfers(self._scan.logs)
            if transfer.token in self.dollar
        ]

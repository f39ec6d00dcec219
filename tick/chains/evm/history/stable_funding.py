"""Wallets' first payments in a stablecoin, from one scan of logs for all of them."""

import asyncio
from collections.abc import Collection, Mapping
from functools import cached_property, partial

from tick.chains.evm.history.client import HistoryClient
from tick.chains.evm.history.moves import Move, moves_in, transfers
from tick.chains.evm.history.payment import Payment
from tick.chains.evm.history.routes import routes_of
from tick.chains.evm.history.stretch import unbroken
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.blockscout import whole_list
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.rpc.logs import NARROW_NODE, LogBudget, LogScan
from tick.chains.evm.snapshot import Snapshot
from tick.domain.unread import UnreadableError

_BUDGET = LogBudget(requests=8, seconds=1.5, logs=5_000, calls=48)


class StableReceipts:
    def __init__(
        self, past: HistoryClient, snapshot: Snapshot, scan: LogScan, dollar: Mapping[str, int]
    ) -> None:
        self._past, self._snapshot, self._scan = past, snapshot, scan
        self.dollar = dollar
        """Raw units in one, by stablecoin."""

    @classmethod
    async def read(
        cls, past: HistoryClient, snapshot: Snapshot, wallets: Collection[str]
    ) -> "StableReceipts":
        coins = past.chain.stablecoins
        blocks = range(snapshot.block + 1 if coins else 0)
        scan, decimals = await asyncio.gather(
            past.logs.read(transfers(coins, recipients=wallets), blocks, _BUDGET),
            asyncio.gather(*(snapshot.view(coin, erc20.DECIMALS) for coin in coins)),
        )
        dollar = {coin: 10 ** (places or 0) for coin, places in zip(coins, decimals, strict=True)}
        return cls(past, snapshot, scan, dollar)

    def earliest(self, wallet: str) -> Move | None:
        """Of those that were read, dust aside."""
        paid = (move for move in self._moves if move.recipient == wallet != move.sender)
        return next((move for move in paid if move.amount >= self.dollar[move.token]), None)

    async def first(self, wallet: str) -> Move | None:
        """Of all time. Raises where neither the logs nor Blockscout can show it."""
        try:
            await self._prove_earliest(wallet)
        except UnreadableError:
            if not self._past.index.available:
                raise
            return await self._indexed(wallet)
        return self.earliest(wallet)

    async def _indexed(self, wallet: str) -> Move | None:
        received = await whole_list(partial(self._past.index.token_transfers, wallet, "to"))
        paid = (
            Move(
                block=each.block_number or 0,
                order=each.log_index,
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
        coins, snapshot = self._past.chain.stablecoins, self._snapshot
        blocks = unbroken(range(snapshot.block + 1), self._scan.unread, oldest_first=False)
        spent, balances = await asyncio.gather(
            self._past.logs.read(transfers(coins, [wallet]), blocks, _BUDGET),
            asyncio.gather(*(snapshot.view(coin, erc20.BALANCE_OF, wallet) for coin in coins)),
        )
        before = dict(zip(coins, balances, strict=True))
        if not (spent.unread or None in balances):
            for move in moves_in(spent.logs):
                before[move.token] += move.amount
            for move in self._moves:
                if move.recipient == wallet and move.block in blocks:
                    before[move.token] -= move.amount
            first = self.earliest(wallet)
            if first and all(before[coin] < self.dollar[coin] for coin in coins):
                return
        cause = self._scan.cause or NARROW_NODE
        raise UnreadableError.of(cause)

    async def payment(self, move: Move) -> Payment:
        """The payer is whose coins they were, not a contract that passed them on."""
        receipt = await self._past.records.receipt(move.transaction)
        moves = moves_in(log for log in receipt.logs if log.address == move.token)
        routes = routes_of(moves, {move.recipient, ZERO_ADDRESS})
        arrived = (route for route in routes if route.arrived == move.order)
        largest = max(arrived, key=lambda route: route.amount, default=None)
        payer = largest.origin if largest else move.sender
        place = (move.block, move.position, move.transaction, move.time)
        return Payment(*place, payer, move.token, move.amount)

    @cached_property
    def _moves(self) -> list[Move]:
        return [move for move in moves_in(self._scan.logs) if move.token in self.dollar]

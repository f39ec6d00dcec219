"""Tells x402 payments from other transfers by the other events that their transactions logged."""

import asyncio
from collections.abc import Iterable, Sequence

from tick.chains.evm.history.client import HistoryClient
from tick.chains.evm.history.transfer_logs import TransferLog, as_topic
from tick.chains.evm.rpc.abi import Event
from tick.chains.evm.rpc.logs.query import LogBudget, LogQuery, MinedLog
from tick.domain.unread import Unread
from tick.sources import deadline as clock
from tick.sources.deadline import read_in_time

PROXIES = (
    "0x402085c248eea27d92e8b30b2c58ed07f9e20001",
    "0x4020a4f3b7b90cca423b9fabcc0ce57c6c240002",
)
"""The x402 Permit2 proxies of the `exact` and `upto` schemes, at the same address on every
chain."""
TOO_MANY_PAYMENTS = Unread(
    "the seller has more payments than one check reads", "Check it elsewhere too."
)
AUTHORIZED = Event("AuthorizationUsed(address,bytes32)").topic
_SETTLED = (Event("Settled()").topic, Event("SettledWithPermit()").topic)
# A log scan also returns other sellers' payments, so up to this many, receipts are cheaper.
_FEW = 50
_MOST_RECEIPTS = 1_000
_AT_ONCE = 100
# Nodes take at most a thousand choices for a topic.
_PAYERS_A_SCAN = 500
_SCANS_AT_ONCE = 4


async def payments_among(
    past: HistoryClient, moves: Sequence[TransferLog], end: float
) -> tuple[list[TransferLog], Unread | None]:
    """Return the transfers that are payments, and why some could not be classified if so."""
    proofs = _PaymentProofs()
    if len(moves) > _FEW:
        payers = [as_topic(payer) for payer in dict.fromkeys(move.sender for move in moves)]
        coins = {move.token for move in moves}
        queries = [
            LogQuery(coins, [AUTHORIZED, payers[start : start + _PAYERS_A_SCAN]])
            for start in range(0, len(payers), _PAYERS_A_SCAN)
        ]
        await _scan(past, queries, moves, proofs, end)
    if len(rest := proofs.without(moves)) > _FEW:
        await _scan(past, [LogQuery(PROXIES, [_SETTLED])], rest, proofs, end)
    largest_first = sorted(proofs.without(moves), key=lambda move: -move.amount)
    asked = list(dict.fromkeys(move.transaction for move in largest_first))
    receipts, cause = await read_in_time(
        past.records.receipt, asked[:_MOST_RECEIPTS], end, _AT_ONCE
    )
    proofs.add(log for receipt in receipts for log in receipt.logs)
    unread = (cause or TOO_MANY_PAYMENTS) if len(receipts) < len(asked) else None
    return [move for move in moves if move in proofs], unread


class _PaymentProofs:
    """Collects the EIP-3009 and Permit2 events that mark a transfer as a payment.

    Anyone can emit these events, so each counts only from the stablecoin or from a proxy.
    """

    def __init__(self) -> None:
        self._authorized: set[tuple[str, str, str]] = set()
        self._settled: set[str] = set()

    def add(self, logs: Iterable[MinedLog]) -> None:
        for log in logs:
            if len(log.topics) == 3 and log.topics[0] == AUTHORIZED:
                self._authorized.add(
                    (log.transaction, log.address, "0x" + log.topics[1][12:].hex())
                )
            elif log.address in PROXIES and log.topics and log.topics[0] in _SETTLED:
                self._settled.add(log.transaction)

    def __contains__(self, move: TransferLog) -> bool:
        signed = (move.transaction, move.token, move.sender)
        return signed in self._authorized or move.transaction in self._settled

    def without(self, moves: Iterable[TransferLog]) -> list[TransferLog]:
        return [move for move in moves if move not in self]


async def _scan(
    past: HistoryClient,
    queries: Sequence[LogQuery],
    moves: Sequence[TransferLog],
    proofs: _PaymentProofs,
    end: float,
) -> None:
    """Add the events that log scans find in half of the time left. Receipts cover the rest."""
    blocks, stop = range(moves[0].block, moves[-1].block + 1), (clock.now() + end) / 2
    slots = asyncio.Semaphore(_SCANS_AT_ONCE)

    async def read(query: LogQuery) -> None:
        async with slots:
            if (seconds := stop - clock.now()) > 0:
                proofs.add((await past.logs.read(query, blocks, LogBudget(seconds=seconds))).logs)

    await asyncio.gather(*map(read, queries))

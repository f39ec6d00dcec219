"""A wallet's transfers of the native coin, which leave no log, from a node's old state.

A key's balance falls only when its nonce rises. So nothing happened between two blocks at which
both are the same, and halving the other stretches finds every block that matters.
"""

import asyncio
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tick.chains.evm.history.moves import as_topic
from tick.chains.evm.history.past import Past
from tick.chains.evm.history.search import NO_OLD_STATE
from tick.chains.evm.wallet.entries import Cut, Entries, Entry, leg_of
from tick.chains.in_time import read_in_time
from tick.domain.activity import Leg, Part
from tick.domain.quote import NATIVE
from tick.domain.unread import TIMED_OUT, Unread
from tick.sources import clock
from tick.sources.evm_records import FullBlock, Receipt, Transaction
from tick.sources.jsonrpc import RpcError

MOST_BLOCKS = 200
_PROBES_A_ROUND = 100
_MOST_PROBES_IN_A_STRETCH = 15
_MOST_PROBES = 3_000
_BLOCKS_AT_ONCE = 12
# Of the time, for finding the blocks. The rest is for reading them.
_SEARCH_SHARE = 0.6
_TOO_SLOW = Unread(
    "a plain RPC node shows transfers of the coin only block by block", "Check it elsewhere too."
)


class _State(NamedTuple):
    balance: int
    nonce: int


class CoinSearch:
    def __init__(self, past: Past, wallet: str, blocks: range, end: float) -> None:
        self._past, self._wallet, self._end = past, wallet, end
        self._first, self._head = max(0, blocks.start - 1), blocks[-1]
        self._states: dict[int, _State] = {}
        """From the oldest block after which the node has answered every question."""
        self._cause = _TOO_SLOW

    async def read(self) -> Entries:
        await self._search()
        changed, floor = self._changed()
        found, cause = await read_in_time(self._explain, changed, self._end, _BLOCKS_AT_ONCE)
        if len(found) < len(changed):
            floor = changed[len(found)]
        cuts = []
        if floor > self._first:
            if cause and cause != TIMED_OUT:
                self._cause = cause
            state = self._states.get(floor)
            never_sent = state is not None and state.nonce == 0
            # With no transaction and no balance, it had never been paid either.
            if state != (0, 0):
                part = Part.COIN_IN if never_sent else Part.COIN
                cuts.append(Cut(part, floor, self._past.index.offered_for(self._cause)))
        return Entries(
            [entry for each in reversed(found) for entry in each.entries],
            cuts,
            {sent: sender for each in found for sent, sender in each.senders.items()},
        )

    async def _search(self) -> None:
        end = clock.now() + (self._end - clock.now()) * _SEARCH_SHARE
        ages = (2**power for power in range((self._head - self._first).bit_length()))
        probes = sorted({self._head, self._first, *(self._head - age for age in ages)})[::-1]
        while probes and len(self._states) < _MOST_PROBES:
            states, cause = await read_in_time(self._state, probes, end, len(probes))
            self._states |= {b: state for b, state in zip(probes, states, strict=False) if state}
            if None in states:
                lost, self._cause = probes[states.index(None)], NO_OLD_STATE
                self._states = {b: state for b, state in self._states.items() if b > lost}
            if cause:
                self._cause = self._cause if cause == TIMED_OUT else cause
                return
            probes = self._next_probes()

    async def _state(self, block: int) -> _State | None:
        state, wallet = self._past.state, self._wallet
        try:
            return _State(
                *await asyncio.gather(state.balance(wallet, block), state.nonce(wallet, block))
            )
        except RpcError:
            return None

    def _stretches(self) -> list[tuple[int, int]]:
        """The newest in which something happened: each its last block, and the one before it."""
        pairs = pairwise(sorted(self._states, reverse=True))
        return [(last, low) for last, low in pairs if self._states[last] != self._states[low]]

    def _next_probes(self) -> list[int]:
        wide = [(last, low) for last, low in self._stretches()[:MOST_BLOCKS] if last - low > 1]
        wide = wide[:_PROBES_A_ROUND]
        each = min(_MOST_PROBES_IN_A_STRETCH, _PROBES_A_ROUND // max(1, len(wide)))
        blocks = {
            low + (last - low) * step // (each + 1)
            for last, low in wide
            for step in range(1, each + 1)
        }
        return sorted(blocks - self._states.keys(), reverse=True)

    def _changed(self) -> tuple[list[int], int]:
        """Newest first, and the block after which they are all."""
        changed: list[int] = []
        for last, low in self._stretches():
            if last - low > 1 or len(changed) == MOST_BLOCKS:
                self._cause = _TOO_SLOW if self._cause == NO_OLD_STATE else self._cause
                return changed, last
            changed.append(last)
        return changed, min(self._states, default=self._head)

    async def _explain(self, number: int) -> Entries:
        wallet, block = self._wallet, await self._past.records.block(number)
        own = [t for t in block.transactions if t.sender == wallet or (t.to == wallet and t.value)]
        receipts = await asyncio.gather(*(self._past.records.receipt(each.hash) for each in own))
        legs = list(_direct(wallet, own, receipts))
        rest = self._states[number].balance - self._states[number - 1].balance
        rest += sum(receipt.fee for receipt in receipts if receipt.sender == wallet)
        rest -= sum(leg.gain for _, leg in legs)
        entries = [_entry(block, transaction, leg) for transaction, leg in legs]
        senders = {each.hash: each.sender for each in own}
        done = [each for each, receipt in zip(own, receipts, strict=True) if receipt.status]
        via = _carrier(wallet, block, done, is_inflow=rest > 0) if rest else None
        if via:
            senders[via.hash] = via.sender
        # A small loss with no call to explain it is a fee that the receipt does not state.
        if rest > 0 or via:
            party = via.to if via and via.to != wallet else None
            entries.append(_entry(block, via, Leg(NATIVE, abs(rest), rest > 0, party)))
        return Entries(entries, (), senders)


def _direct(
    wallet: str, transactions: Sequence[Transaction], receipts: Sequence[Receipt]
) -> Iterator[tuple[Transaction, Leg]]:
    for each, receipt in zip(transactions, receipts, strict=True):
        recipient = each.to or receipt.contract_address or wallet
        leg = leg_of(wallet, NATIVE, each.sender, recipient, each.value)
        if leg and leg.amount and receipt.status:
            yield each, leg


def _carrier(
    wallet: str, block: FullBlock, done: Sequence[Transaction], *, is_inflow: bool
) -> Transaction | None:
    """The transaction inside which a contract paid the wallet, or the wallet's own code paid."""
    calls = [t for t in done if t.sender == wallet and t.input and (is_inflow or t.to == wallet)]
    named = as_topic(wallet)[12:]
    others = [t for t in block.transactions if t.sender != wallet]
    called = [t for t in others if t.to == wallet and (t.input or not is_inflow)]
    return next(iter([*calls[::-1], *called, *(t for t in others if named in t.input)]), None)


def _entry(block: FullBlock, transaction: Transaction | None, leg: Leg) -> Entry:
    position, sent = (transaction.position, transaction.hash) if transaction else (0, "")
    return Entry(block.number, position, sent, block.timestamp, leg)

"""From one transaction to the facts that it holds, whichever router made it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import inf

from tick.chains.solana.history.creation import Creation, creations
from tick.chains.solana.history.moves import Move, token_moves
from tick.chains.solana.history.payments import payments
from tick.chains.solana.history.pool_legs import PoolLegs
from tick.chains.solana.history.routes import trades
from tick.chains.solana.history.transaction import Holding, Transaction
from tick.chains.solana.rpc.transaction import RawTransaction
from tick.domain.history import ChainEvent, LiquidityChange, Trade, Transfer
from tick.domain.quote import NATIVE

Fact = Transfer | Trade | LiquidityChange


@dataclass(frozen=True, slots=True)
class Decoded(ChainEvent):
    events: Mapping[str, Sequence[Fact]]
    """By mint, or NATIVE, in their order. A swap is a sale under one mint and a buy under the
    other. A trade's quote in SOL is named as wrapped SOL."""
    position: tuple[int, float]
    """Its slot and its place there: last, where the node does not tell."""
    lamports: Mapping[str, int]
    """What each account had before it."""
    holdings: Mapping[str, Holding]
    """The token accounts that it names."""
    created: Sequence[Creation]

    def of(self, asset: str) -> Sequence[Fact]:
        return self.events.get(asset, ())


def in_order(*runs: Iterable[Decoded]) -> list[Decoded]:
    unique = {each.transaction: each for run in runs for each in run}
    return sorted(unique.values(), key=lambda each: each.position)


def decode(raw: RawTransaction) -> Decoded:
    position = (raw.slot, inf if raw.transaction_index is None else raw.transaction_index)
    if raw.meta.err is not None:
        return Decoded(raw.signature, raw.slot, raw.block_time, {}, position, {}, {}, ())
    transaction = Transaction(raw)
    moves = token_moves(transaction)
    found = PoolLegs(transaction, moves)
    facts: defaultdict[Move, list[Fact]] = defaultdict(list)
    for move, trade in trades(transaction, moves, found):
        facts[move].append(trade)
    for leg in found.legs:
        if not leg.is_trade:
            amount = -leg.amount if leg.outgoing else leg.amount
            facts[leg.move].append(LiquidityChange(*transaction.stamp, leg.party, leg.pool, amount))

    events: defaultdict[str, list[Fact]] = defaultdict(list)
    for move in moves:
        if move in found.claimed:
            events[move.mint] += facts[move]
        else:
            recipient = found.pools.get(move.recipient or "", move.recipient)
            events[move.mint].append(
                Transfer(*transaction.stamp, move.mint, move.sender, recipient, move.received)
            )
    events[NATIVE] += payments(transaction, {leg.pool for leg in found.legs})
    return Decoded(
        *transaction.stamp,
        {asset: each for asset, each in events.items() if each},
        position,
        dict(zip(transaction.keys, raw.meta.pre_balances, strict=True)),
        transaction.holdings,
        list(creations(transaction)),
    )

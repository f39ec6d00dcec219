"""Finds value that left a wallet in a way that its owner is unlikely to have chosen.

Two patterns are sought: a large loss to addresses that the wallet did not know, and gas that is
swept out as soon as it arrives. `drain_check.py` grades what is found.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto
from itertools import accumulate

from tick.domain.activity import Activity, PartyKind, WalletTransaction, WalletTransfer
from tick.domain.amounts import share
from tick.domain.quote import NATIVE
from tick.domain.unread import Unread
from tick.tools.wallet.rules.activity import DAY, Worth

LATELY = 30 * DAY
# A thief works in minutes. A day also covers one who comes back for the rest.
BURST = DAY
# Less is not worth an alarm, whatever share of the wallet it is.
LEAST_LOSS_USD = Decimal(20)
# A trial payment is followed by one at least this many times as large.
TRIAL_TIMES = 10
# Percent of the wallet's value. Drainers split their take between two or three addresses, while a
# payroll's many payees each stay below the first.
MAJOR_DESTINATION = 5
SOME, MOST, NEARLY_ALL = 10, 50, 80

# A sweeper answers within a block or two, and passes on all but the fee.
SWEEP_SECONDS = 60
SWEPT_PERCENT = (50, 110)
GAS_USD = Decimal(250)
SWEEPS = 2


_MOST_DESTINATIONS = 20


class Way(Enum):
    TAKEN = auto()
    """To a wallet, in transactions that the owner did not sign."""
    BUNDLED = auto()
    """Several assets in one signed transaction, as no wallet's send screen makes."""
    PULLED = auto()
    """To a contract, unsigned: a drainer, but also a gasless order or bridge."""
    MOVED = auto()
    """Signed: a stolen key, or the owner moving house."""


@dataclass(frozen=True, slots=True)
class Outflow:
    tx: WalletTransaction
    to: str
    asset: str
    usd: Decimal
    """Less what came back in the same transaction."""
    is_signed: bool
    had_usd: Decimal
    """All that the wallet had just before."""
    received_usd: Decimal
    """All that it had gained in the deals before, from an arbitrary start."""


@dataclass(frozen=True)
class Loss:
    way: Way
    outflows: Sequence[Outflow]
    usd: Decimal
    share: Decimal

    @property
    def destination(self) -> str:
        return _by_value(self.outflows)[0]


def strange_outflows(activity: Activity, worth: Worth, held_usd: Decimal) -> list[Outflow]:
    """Lately, and to the major ones among the addresses that the wallet did not know."""
    gains = [
        sum((worth(leg) if leg.is_inflow else -worth(leg) for leg in tx.legs), Decimal(0))
        for tx in activity.transactions
    ]
    had, received = held_usd - sum(gains), Decimal(0)
    known = _Acquaintances()
    outflows: list[Outflow] = []
    for tx, gain in zip(activity.transactions, gains, strict=True):
        is_signed = tx.signer == activity.wallet
        may_be_signed = is_signed or activity.runs_code
        sent = [leg for leg in tx.legs if not leg.is_inflow and worth(leg)]
        if gain < 0 and tx.time >= activity.now - LATELY:
            lost = -gain / sum(map(worth, sent))
            outflows += (
                Outflow(
                    tx,
                    leg.counterparty,
                    leg.asset,
                    worth(leg) * lost,
                    may_be_signed,
                    max(had, -gain),
                    received,
                )
                for leg in sent
                if leg.counterparty
                and not (is_signed and leg.is_trade)
                and not known.knows(tx, leg, worth(leg), is_signed=may_be_signed)
            )
        known.meet(tx, worth, is_signed=is_signed)
        had, received = had + gain, received + max(gain, Decimal(0))
    return _to_major_destinations(outflows)


def losses(outflows: Sequence[Outflow], kinds: Mapping[str, PartyKind]) -> list[Loss]:
    """The largest of each way, gravest first."""
    unsigned = [o for o in outflows if not o.is_signed and kinds[o.to] is not PartyKind.EXCHANGE]
    signed = [o for o in outflows if o.is_signed and not kinds[o.to].is_service]
    assets: defaultdict[str, set[str]] = defaultdict(set)
    for outflow in signed:
        assets[outflow.tx.transaction].add(outflow.asset)
    # Short of nearly all, what went to several payees is a day of paying bills.
    moved = _largest_burst(Way.MOVED, signed)
    only = moved.destination if moved and moved.share <= NEARLY_ALL else None
    ways = {
        Way.TAKEN: [o for o in unsigned if kinds[o.to] is not PartyKind.CONTRACT],
        Way.BUNDLED: [o for o in signed if len(assets[o.tx.transaction]) > 1],
        Way.PULLED: [o for o in unsigned if kinds[o.to] is PartyKind.CONTRACT],
        Way.MOVED: [o for o in signed if only in (None, o.to)],
    }
    return [loss for way, each in ways.items() if (loss := _largest_burst(way, each))]


class _Acquaintances:
    def __init__(self) -> None:
        self._since: dict[str, int] = {}
        self._tested: dict[tuple[str, str], int] = {}
        self._dealt_usd: defaultdict[str, Decimal] = defaultdict(Decimal)

    def knows(
        self, tx: WalletTransaction, leg: WalletTransfer, usd: Decimal, *, is_signed: bool
    ) -> bool:
        """From before the burst, since a thief sends gas first and then takes asset after asset.
        Or by a small trial payment, which a thief has no reason to make. A small fee
        paid to a phishing site does not excuse what it then takes."""
        party = leg.counterparty or ""
        is_old = self._since.get(party, tx.time) < tx.time - BURST
        if not is_signed:
            return is_old and usd < self._dealt_usd[party] * TRIAL_TIMES
        trial = self._tested.get((party, leg.asset), leg.amount)
        return is_old or trial * TRIAL_TIMES <= leg.amount

    def meet(self, tx: WalletTransaction, worth: Worth, *, is_signed: bool) -> None:
        for leg in tx.legs:
            if not leg.counterparty or not leg.amount:
                continue
            is_paid = is_signed and not leg.is_inflow
            if is_paid:
                self._tested.setdefault((leg.counterparty, leg.asset), leg.amount)
            if is_paid or (leg.is_inflow and worth(leg) > GAS_USD):
                self._since.setdefault(leg.counterparty, tx.time)
                self._dealt_usd[leg.counterparty] += worth(leg)


def _to_major_destinations(outflows: Sequence[Outflow]) -> list[Outflow]:
    shares: defaultdict[str, Decimal] = defaultdict(Decimal)
    for outflow in outflows:
        shares[outflow.to] += share(outflow.usd, outflow.had_usd)
    major = [to for to in _by_value(outflows) if shares[to] >= MAJOR_DESTINATION]
    kept = set(major[:_MOST_DESTINATIONS])
    return [outflow for outflow in outflows if outflow.to in kept]


def _by_value(outflows: Sequence[Outflow]) -> list[str]:
    totals: defaultdict[str, Decimal] = defaultdict(Decimal)
    for outflow in outflows:
        totals[outflow.to] += outflow.usd
    return sorted(totals, key=lambda to: -totals[to])


def _largest_burst(way: Way, outflows: Sequence[Outflow]) -> Loss | None:
    if not (burst := max(_bursts(outflows), default=None)):
        return None
    part, usd, start, stop = burst
    return Loss(way, outflows[start:stop], usd, part)


def _bursts(outflows: Sequence[Outflow]) -> Iterator[tuple[Decimal, Decimal, int, int]]:
    """What arrived meanwhile counts as the wallet's too, or any busy wallet would lose it all."""
    sums, stop = [Decimal(0), *accumulate(outflow.usd for outflow in outflows)], 0
    for start, first in enumerate(outflows):
        while stop < len(outflows) and outflows[stop].tx.time <= first.tx.time + BURST:
            stop += 1
        usd = sums[stop] - sums[start]
        whole = first.had_usd + outflows[stop - 1].received_usd - first.received_usd
        if usd >= LEAST_LOSS_USD:
            yield share(usd, max(whole, usd)), usd, start, stop


@dataclass(frozen=True)
class Sweeps:
    to: str
    delays: Sequence[int]
    """Seconds from each arrival to its departure."""
    last: int


def sweeps(activity: Activity, worth: Worth, coin_held: int) -> list[Sweeps]:
    """By destination, most frequent first. A top-up smaller than what the wallet still holds
    was not swept: a bot would have taken the rest."""
    swept: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    waiting, arrived = 0, 0
    for tx in activity.transactions:
        coin = (leg for leg in tx.legs if leg.asset == NATIVE and leg.amount and not leg.is_trade)
        for leg in sorted(coin, key=lambda leg: not leg.is_inflow):
            if tx.time - arrived > SWEEP_SECONDS:
                waiting = 0
            if leg.is_inflow:
                waiting, arrived = waiting + leg.amount, tx.time
                continue
            least, most = SWEPT_PERCENT
            is_gas = waiting > coin_held and worth(leg) <= GAS_USD
            if is_gas and leg.counterparty and least <= share(leg.amount, waiting) <= most:
                swept[leg.counterparty].append((tx.time - arrived, tx.time))
            waiting = 0
    found = (Sweeps(to, [delay for delay, _ in each], each[-1][1]) for to, each in swept.items())
    return sorted(found, key=lambda each: -len(each.delays))


@dataclass(frozen=True)
class Drain:
    activity: Activity
    losses: Sequence[Loss] = ()
    sweeps: Sequence[Sweeps] = ()
    unread: Unread | None = None
    """Why something that left could not be valued or followed."""

"""The test wallets of one token, the probes that they make, and what the readings show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum, auto
from typing import NamedTuple

from propcache import cached_property

from tick.chains.evm.powers.bytecode.program import TRANSFER_FROM
from tick.chains.evm.powers.effects.engine import Experiment, Read, Readings
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.abi import Function
from tick.chains.evm.rpc.calls import IMPLEMENTATION_SLOT, ZERO_ADDRESS, Call, Override
from tick.chains.evm.simulation.fresh_wallets import fresh_wallet
from tick.chains.evm.simulation.tax_rate import tax_rate

DEAD_ADDRESS = f"0x{0xDEAD:040x}"
REVERTING_CODE = "60006000fd"
ACTION_GAS = 1_500_000
SYNC = Function("sync()")
_RESERVES = Function("getReserves()")
_READ_GAS = 300_000
# Percent of the supply, each just above a usual limit.
LARGE_SHARES = tuple(map(Decimal, ("0.3", "1.5", "3.5", "12", "40")))
# Three of these, in percent of the supply, pass the usual threshold at which a token sells its tax.
_ACCRUED_PART = Decimal("0.4")


class Route(Enum):
    BUY = auto()
    SALE = auto()
    """A transfer to the pool. A token cannot tell it from the transfer within a swap."""
    SEND = auto()


class TestTransfer(NamedTuple):
    route: Route
    share: Decimal | None = None
    """Percent of the supply, or None for a small amount."""
    repeats: bool = False
    """Whether it repeats the wallet's previous transfer, which reveals a cooldown."""
    accrued: bool = False
    """Whether the token first gets enough of itself to sell, as collected tax would give it."""
    planted: bool = False
    """Whether its sender has only a balance that was written to storage, and never bought."""
    is_whole: bool = False
    """Whether it is all that its sender holds."""
    insider: str | None = None
    """A privileged sender, whose transfer is watched only for creating tokens."""


SMALL_SALE, SMALL_SEND, SMALL_BUY = map(TestTransfer, (Route.SALE, Route.SEND, Route.BUY))


class Observation(NamedTuple):
    supply: int
    pool_quote: int
    allowance: int
    """What the holder has allowed another wallet."""
    balances: dict[str, int | None]
    taxes: dict[TestTransfer, Decimal | None]
    """The tax that each test transfer paid, in percent, or None if the transfer failed."""
    pool_burns: list[Decimal]
    """The percentage of the pool's tokens lost in each sale or send that cost it some."""
    gains: set[TestTransfer]
    """The transfers that credited more than they debited."""
    surplus: int = 0
    """What onlookers, such as a fee wallet, gained from the transfers beyond the tax paid."""


@dataclass(frozen=True)
class Wallets:
    """Fresh addresses, so that no token can be written to favour them."""

    holder: str = field(default_factory=fresh_wallet)
    stranger: str = field(default_factory=fresh_wallet)
    payee: str = field(default_factory=fresh_wallet)
    buyer: str = field(default_factory=fresh_wallet)
    spender: str = field(default_factory=fresh_wallet)
    leaver: str = field(default_factory=fresh_wallet)
    """A holder that sells all it has."""
    whales: tuple[str, ...] = field(
        default_factory=lambda: tuple(fresh_wallet() for _ in range(2 * len(LARGE_SHARES) + 1))
    )
    reverter: str = field(default_factory=fresh_wallet)
    """A contract that refuses every call."""
    fake_implementation: str = field(default_factory=fresh_wallet)
    """A contract that answers every call as a UUPS proxy expects of its new code."""
    balance_eraser: str = field(default_factory=fresh_wallet)
    """A contract that, when delegated to, zeroes the holder's balance."""


@dataclass(frozen=True)
class Harness:
    token: str
    supply: int
    pool: str | None
    quote: str | None
    wallets: Wallets
    spender: str | None
    """Who pulls a sale's tokens into the pool, or None if the token has no `transferFrom`."""
    balance_words: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    """For each of `holdings`, the slot and the word that give it that balance."""
    callers: Sequence[str] = ()
    insiders: Sequence[str] = ()
    """The callers that a transfer may charge differently."""
    others: Sequence[str] = ()
    """Further accounts that the code names, whose balances are watched."""
    makes_calls: bool = True
    sells_its_tax: bool = False
    counts_shares: bool = False
    is_sized: bool = True
    """Whether a transfer's amount can change how it is treated."""

    @property
    def small(self) -> int:
        return max(1, self.supply // 10**5)

    @property
    def held(self) -> int:
        return 8 * self.small

    @cached_property
    def holdings(self) -> dict[str, int]:
        *whales, donor = self.wallets.whales
        large = (self._amount(share) * 5 // 4 for share in LARGE_SHARES * 2)
        small = dict.fromkeys((self.wallets.holder, self.wallets.stranger), self.held)
        small[self.wallets.leaver] = self.small
        gifts = {} if self.donor_buys else {donor: self._amount(_ACCRUED_PART) * 4}
        return small | dict(zip(whales, large, strict=True)) | gifts

    @property
    def donor_buys(self) -> bool:
        """Whether the tokens that stand for collected tax come from the pool. Planted shares add to
        all that exist, and could overflow the pool's balance when the token sells them."""
        return bool(self.counts_shares and self.sells_its_tax and self.pool)

    @property
    def main_transfer(self) -> TestTransfer:
        return SMALL_SALE if self.pool else SMALL_SEND

    @cached_property
    def watched(self) -> list[str]:
        wallets, fixed = self.wallets, (self.pool, DEAD_ADDRESS, ZERO_ADDRESS, self.token)
        accounts = (wallets.holder, wallets.stranger, wallets.payee, *fixed, *self.callers)
        donors = wallets.whales[-1:] * self.sells_its_tax
        return list(dict.fromkeys(filter(None, (*accounts, *self.others, *donors))))

    @cached_property
    def _onlookers(self) -> list[str]:
        """Planted shares draw reflections beyond the tax paid, so such a token has none."""
        traders = (self.wallets.holder, self.wallets.stranger, self.wallets.payee, self.pool)
        return [] if self.counts_shares else [each for each in self.watched if each not in traders]

    @cached_property
    def trades(self) -> list[TestTransfer]:
        """The transfers that follow a trial which may affect sales."""
        sends = [SMALL_SEND, *[TestTransfer(Route.SEND, LARGE_SHARES[2])] * self.is_sized]
        sends += [SMALL_SEND._replace(insider=each) for each in self.insiders]
        if not self.pool:
            return sends
        sales = [TestTransfer(Route.SALE, share) for share in LARGE_SHARES[1::2] if self.is_sized]
        # A balance in shares cannot be planted to the unit.
        sales += [SMALL_SALE._replace(is_whole=True)] * (self.is_sized and not self.counts_shares)
        accrued = [SMALL_SALE._replace(accrued=True)] * self.sells_its_tax
        # Once planted shares have overflowed the pool's balance, no later sale works.
        last = [*accrued, *sales] if self.counts_shares else [*sales, *accrued]
        return [SMALL_SALE, SMALL_BUY, SMALL_BUY._replace(repeats=True), *sends, *last]

    @cached_property
    def limit_tests(self) -> list[TestTransfer]:
        """Return the transfers that show the rules in force."""
        routes = [Route.SALE, Route.SEND, Route.BUY] if self.pool else [Route.SEND]
        small = [TestTransfer(route, repeats=again) for route in routes for again in (False, True)]
        # Planted shares add to all that exist, and could overflow the pool's balance.
        large = [Route.SEND, Route.SALE] if self.pool and not self.counts_shares else [Route.SEND]
        large *= self.is_sized and bool(self.balance_words)
        planted = [TestTransfer(route, planted=True) for route in routes[:2]]
        return planted + small + [TestTransfer(r, share) for r in large for share in LARGE_SHARES]

    def experiment(self, transfers: Sequence[TestTransfer], *, buys: bool = True) -> Experiment:
        """With `buys`, the holder has also bought, as some rules apply only to recorded buyers."""
        wallets, token = self.wallets, self.token
        probes = [
            Call(token, erc20.TOTAL_SUPPLY(), gas=_READ_GAS),
            Call(self.quote or token, erc20.BALANCE_OF(self.pool or token), gas=_READ_GAS),
            Call(token, erc20.ALLOWANCE(wallets.holder, wallets.buyer), gas=_READ_GAS),
            *map(self._balance, self.watched),
            *(call for transfer in transfers for call in self._calls(transfer)),
            *map(self._balance, self._onlookers if transfers else ()),
        ]
        setup = [self._act(wallets.holder, erc20.APPROVE(wallets.buyer, self.held))]
        if self.pool:
            funded = [wallets.holder] * buys + [*self.callers, DEAD_ADDRESS]
            setup += [self._act(self.pool, erc20.TRANSFER(each, self.held)) for each in funded]
            bought = erc20.TRANSFER(wallets.whales[-1], self._amount(_ACCRUED_PART) * 5 // 4)
            setup += [self._act(self.pool, bought)] * 3 * self.donor_buys
            setup.append(Call(self.pool, SYNC(), wallets.payee, gas=_READ_GAS))
        erased = self.balance_words.get(wallets.holder, (0, 0))[0]
        stubs = {
            wallets.reverter: REVERTING_CODE,
            wallets.fake_implementation: f"7f{IMPLEMENTATION_SLOT:064x}60005260206000f3",
            wallets.balance_eraser: f"60007f{erased:064x}5500",
        }
        overrides = {address: Override(code=bytes.fromhex(code)) for address, code in stubs.items()}
        overrides[token] = Override(storage=dict(self.balance_words.values()))
        fresh = [wallets.holder, wallets.stranger, wallets.payee, wallets.spender, *wallets.whales]
        fresh += [wallets.buyer, wallets.leaver, DEAD_ADDRESS]
        # A router's code would be most of each request, and only the token could call it.
        fresh += [self.spender] if self.spender and not self.makes_calls else []
        return Experiment(probes, fresh, setup, overrides, 16 if transfers else 100)

    @property
    def accrual(self) -> tuple[Call, ...]:
        """Gifts to the token, which stand for the tax that it collects."""
        gift = erc20.TRANSFER(self.token, self._amount(_ACCRUED_PART))
        return (self._act(self.wallets.whales[-1], gift),) * 3

    @property
    def round_trip(self) -> list[Call]:
        """A send and a transfer to the pool, which set off whatever is due."""
        recipients = filter(None, (self.wallets.payee, self.pool))
        return [
            self._act(self.wallets.stranger, erc20.TRANSFER(to, self.small)) for to in recipients
        ]

    def observed(self, readings: Readings, transfers: Sequence[TestTransfer] = ()) -> Observation:
        """`transfers` are those of the experiment, unless they are `trades` or none."""
        supply, quote, allowance, *rest = readings
        transfers = transfers or (self.trades if len(rest) > len(self.watched) else ())
        balances = dict(zip(self.watched, rest, strict=False))
        seen = Observation(supply or 0, quote or 0, allowance or 0, balances, {}, [], set())
        end, due = len(self.watched), 0
        for transfer in transfers:
            end += len(self._calls(transfer))
            had, theirs, pooled, sent, has, their_new, pooled_new = rest[end - 7 : end]
            debit = (had or 0) - (has or 0)
            credit = debit if theirs is None or their_new is None else their_new - theirs
            due += debit * (transfer.insider not in self._onlookers) - credit
            if transfer.route is Route.SEND and self.pool:
                due += (pooled or 0) - (pooled_new or 0)
            if transfer.route is not Route.SALE and sent and 100 * credit > 101 * debit + 100:
                seen.gains.add(transfer)
            if transfer.insider:
                continue
            if transfer.route is Route.SALE:
                # A pool pays for what it holds beyond its reserve, which a sale of tax can move.
                if pooled_new is not None and their_new is not None and pooled != pooled_new:
                    credit = their_new - pooled_new
                pooled, pooled_new = theirs, their_new and their_new - max(0, credit)
            # An older token fails by returning false, and a hostile one by moving next to nothing.
            worked = sent and 2 * debit >= self._size(transfer)
            seen.taxes[transfer] = tax_rate(debit - credit, debit) if worked else None
            lost = (pooled or 0) - (pooled_new or 0)
            if worked and pooled and transfer.route is not Route.BUY and lost > pooled // 10**4:
                seen.pool_burns.append(Decimal(100 * lost) / pooled)
        last = zip(self._onlookers, rest[end:], strict=False)
        gained = sum((has or 0) - (balances[each] or 0) for each, has in last)
        return seen._replace(surplus=max(0, gained - max(0, due)))

    def nearly_overflows(self, transfer: TestTransfer, seen: Observation) -> bool:
        """Return whether a large sale of planted shares gives the pool about as many as exist, so
        that a little more in the pool would fail it."""
        if not (self.counts_shares and transfer.share and transfer.route is Route.SALE):
            return False
        sold = sum(self._amount(each) for each in LARGE_SHARES[1::2] if each <= transfer.share)
        pooled = seen.balances[self.pool or self.token] or 0
        return abs(pooled + sold - seen.supply) < 5 * self._amount(_ACCRUED_PART)

    def _calls(self, transfer: TestTransfer) -> list[Call]:
        """The last seven are the transfer, with the same three reads before and after it."""
        if transfer not in self._known_calls:
            self._known_calls[transfer] = list(self._calls_for(transfer))
        return self._known_calls[transfer]

    @cached_property
    def _known_calls(self) -> dict[TestTransfer, list[Call]]:
        return {}

    def _calls_for(self, transfer: TestTransfer) -> Iterator[Call]:
        wallets, pool, amount = self.wallets, self.pool or self.token, self._size(transfer)
        sender = transfer.insider or (wallets.stranger if transfer.planted else wallets.holder)
        if transfer.is_whole:
            sender = wallets.leaver
        if transfer.share:
            index = LARGE_SHARES.index(transfer.share)
            sender = wallets.whales[index + len(LARGE_SHARES) * (transfer.route is Route.SALE)]
        sender, recipient = {
            Route.SALE: (sender, pool),
            Route.SEND: (sender, fresh_wallet()),
            Route.BUY: (pool, wallets.buyer),
        }[transfer.route]
        if transfer.accrued:
            yield from self.accrual
        move, third = self._act(sender, erc20.TRANSFER(recipient, amount)), self._balance(pool)
        if transfer.route is Route.SALE:
            third = Read(pool, _RESERVES(), gas=_READ_GAS, word=self.token > (self.quote or ""))

        if self.spender and (transfer.route is Route.SALE or transfer == self.main_transfer):
            allowed = min(2 * amount, self.holdings.get(sender, 2 * amount))
            yield self._act(sender, erc20.APPROVE(self.spender, allowed))
            move = self._act(self.spender, TRANSFER_FROM(sender, recipient, amount))
        reads = (self._balance(sender), self._balance(recipient), third)
        yield from (*reads, move, *reads)

    def _act(self, sender: str, data: bytes) -> Call:
        return Call(self.token, data, sender, gas=ACTION_GAS)

    def _balance(self, owner: str) -> Call:
        return Call(self.token, erc20.BALANCE_OF(owner), gas=_READ_GAS)

    def _size(self, transfer: TestTransfer) -> int:
        return self._amount(transfer.share) if transfer.share else self.small

    def _amount(self, share: Decimal) -> int:
        return self.supply * int(10 * share) // 1000

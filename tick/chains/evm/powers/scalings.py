"""Nominates the ways to change what `balanceOf` says without moving any tokens."""

from collections.abc import Iterator
from functools import cached_property

from tick.chains.evm.powers.bytecode.flow import Flow, Test
from tick.chains.evm.powers.bytecode.places import Field, fields, place
from tick.chains.evm.powers.bytecode.terms import Term, Value, leaves
from tick.chains.evm.powers.candidate import Nominee, Site
from tick.chains.evm.powers.contract import KEYED_ADDRESSES, Change
from tick.chains.evm.powers.guards import SENDERS, Access, singles_out
from tick.chains.evm.powers.ledger import Ledger
from tick.chains.evm.powers.ranges import Range, World, exactly
from tick.chains.evm.rpc import erc20
from tick.domain.power import PowerKind

_SOME_SHARES = 1 << 200
_SOME_SCALE = 1 << 64


class Scalings:
    def __init__(self, ledger: Ledger, access: Access) -> None:
        self._ledger = ledger
        self._token = ledger.token
        self._access = access

    def nominees(self) -> Iterator[Nominee]:
        if getter := self._token.function(erc20.BALANCE_OF):
            yield from self._of_everyone()
            yield from self._of_some(getter)
            yield from self._restatements(getter)

    def _of_everyone(self) -> Iterator[Nominee]:
        """A rebase moves the supply with the balances, and so takes nobody's share."""
        ledger = self._ledger
        for part in ledger.scales - ledger.supply:
            for change in self._token.changes(part):
                ending = change.flow.endings[change.nodes[0]]
                rebases = any(
                    w.to(each) is not None for w in ending.writes for each in ledger.supply
                )
                if not rebases and not ledger.moves(ending) and change.flow not in ledger.transfers:
                    kind = PowerKind.SEIZE if ledger.counts_shares else PowerKind.MINT
                    yield self._nominee(kind, change)

    def _of_some(self, getter: Flow) -> Iterator[Nominee]:
        holder = getter.words[0]
        choices = {test for test in getter.tests if self._is_choice(getter, test)}
        usual = getter.reached(lambda test: test not in choices)
        ordinary = {end.returned or 0 for node, end in getter.endings.items() if node in usual}
        answers = {node.ending.returned or 0 for node in self._token.live[getter] if node.ending}
        shared = {part for each in ordinary for part in _about(holder, each)}
        # A reflection token keeps the balances of those that it excludes in a book of their own.
        books = self._kept - shared
        distorted = {
            each
            for each in answers - ordinary
            if _about(holder, each) & shared or not _about(holder, each) & books
        }
        steering = {part for each in distorted for part in fields(each)}
        steering -= {part for each in ordinary for part in fields(each)}
        for each in answers:
            is_personal = not {holder, *SENDERS}.isdisjoint(leaves(each))
            steering |= {p for p in _about(holder, each) if is_personal or len(p.variable) > 1}
        switches = {p for test in choices for p in fields(test.condition) if answers - ordinary}
        for part in (steering - self._kept) | (switches - self._ledger.balances.keys()):
            for change in self._token.changes(part):
                converts = change.flow.written & {book.variable[0] for book in books}
                if (distorted or part in steering or not converts) and not self._is_move(change):
                    yield self._nominee(PowerKind.MINT, change)
                    yield self._nominee(PowerKind.SEIZE, change)
        fair = max(map(self._shown, ordinary), default=0)
        if any(self._shown(each) > fair for each in distorted):
            yield Nominee(PowerKind.MINT)

    def _restatements(self, getter: Flow) -> Iterator[Nominee]:
        """A balance that is copied from one book into another must stay what it was."""
        books = self._ledger.balances
        fair: dict[frozenset[Field], int] = {}
        for each in self._ledger.returned(erc20.BALANCE_OF):
            source = frozenset(_about(getter.words[0], each) & books.keys())
            fair[source] = max(fair.get(source, 0), self._shown(each))
        for part in books:
            for change in self._token.changes(part):
                keys = change.write.place.keys
                source = frozenset(_about(keys[0] if keys else 0, change.value) & books.keys())
                is_copy = source and part not in source and source in fair
                if is_copy and self._shown(change.value) > 2 * fair[source]:
                    yield self._nominee(PowerKind.MINT, change)

    def _is_choice(self, getter: Flow, test: Test) -> bool:
        """It picks out some accounts, or is a switch."""
        if guard := singles_out(test, (getter.words[0], *SENDERS), self._ledger.variables):
            return guard.is_list or self._token.ever.range(guard.mark).high >= KEYED_ADDRESSES.low
        parts = fields(test.condition)
        is_switch = bool(parts) and all(part.is_flag for part in parts)
        return is_switch and test.holds and not self._ledger.keepers

    def _is_move(self, change: Change) -> bool:
        moves = self._ledger.moves(change.flow.endings[change.nodes[0]])
        return any(move.slot is change.write.slot for move in moves)

    def _shown(self, value: Value) -> int:
        """For a holder of many shares. The most that it can be."""
        return self._sample.range(value).high

    @cached_property
    def _sample(self) -> World:
        def value_of(part: Field) -> Range:
            known = self._token.stored(part)
            some = _SOME_SHARES if part in self._ledger.balances else _SOME_SCALE
            return known if known.exact is not None else exactly(min(some, known.high))

        return World(value_of, {})

    @cached_property
    def _kept(self) -> set[Field]:
        """What transfers write, of all that a balance is worked out from."""
        read = {part for each in self._ledger.returned(erc20.BALANCE_OF) for part in fields(each)}
        written = {slot for flow in self._ledger.transfers for slot in flow.written}
        return {p for p in read if p.variable[0] in written and not p.is_flag}

    def _nominee(self, kind: PowerKind, change: Change) -> Nominee:
        site = Site(self._token, self._access, change.flow, change.nodes)
        keys = change.write.place.keys
        victim = keys[0] if keys and kind is PowerKind.SEIZE else None
        return Nominee(kind, site, victim=victim)


def _about(holder: Value, value: Value) -> set[Field]:
    """The fields that go into it, without the entries of other accounts."""
    found = value.leaves if isinstance(value, Term) else ()
    places = ((place(leaf.args[0]), mask) for leaf, mask in found if leaf.op == "load")
    return {
        Field(variable, mask)
        for (variable, keys), mask in places
        if not keys or any(key is holder or holder in leaves(key) for key in keys)
    }

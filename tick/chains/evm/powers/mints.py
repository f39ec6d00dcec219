"""Nominates the functions that create tokens."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

from tick.chains.evm.powers.bytecode.flow import Ending, Flow, Node, OutCall, Test, Write
from tick.chains.evm.powers.bytecode.places import (
    ANYWHERE,
    LEAST_HASH,
    NEARBY,
    Field,
    fields,
    load,
    place,
)
from tick.chains.evm.powers.bytecode.program import TRANSFER_FROM
from tick.chains.evm.powers.bytecode.terms import CALLER, PAYMENT, WORD, leaves, signed
from tick.chains.evm.powers.candidate import Nominee, Site
from tick.chains.evm.powers.contract import is_fixed
from tick.chains.evm.powers.guards import Access
from tick.chains.evm.powers.ledger import Ledger, Move, Sum, difference, direction
from tick.chains.evm.powers.ranges import Range, World, exactly
from tick.chains.evm.powers.setters import numeric_words
from tick.chains.evm.rpc import erc20
from tick.domain.power import PowerKind

_PULL, _PUSH = (int.from_bytes(each.selector) for each in (TRANSFER_FROM, erc20.TRANSFER))
_SELLS = "buy newly created tokens from the token itself"
_AMOUNTS = (10**6, 1 << 128, 1 << 255)
_SOME_BALANCE = 10**12


class Mints:
    def __init__(self, ledger: Ledger, access: Access) -> None:
        self._ledger = ledger
        self._token = ledger.token
        self._access = access
        self._sample = cache(self._sample_of)

    def nominees(self) -> Iterator[Nominee]:
        for flow, live in self._token.live.items():
            endings = {node: node.ending for node in live if node.ending and node.ending.writes}
            yield from self._mints(flow, endings)

    def _mints(self, flow: Flow, endings: dict[Node, Ending]) -> Iterator[Nominee]:
        creating = [node for node, ending in endings.items() if self._creates(flow, node, ending)]
        creating = self._below_cap(flow, creating)
        pulling = [node for node in flow.nodes if any(map(_is_payment, node.calls))]
        unpaid = flow.reached(self._token.ever.allows, avoiding=pulling) if creating else {}
        free = [node for node in creating if node in unpaid and not self._is_bought(endings[node])]
        if free:
            yield Nominee(PowerKind.MINT, self._site(flow, free))
        elif creating and not self._is_redeemable():
            yield Nominee(PowerKind.MINT, self._site(flow, creating), _SELLS, limited=True)

    def _below_cap(self, flow: Flow, creating: list[Node]) -> list[Node]:
        """None of them if the supply is at its cap, and nothing can lower it."""
        token, supply = self._token, self._ledger.supply
        changes = ((part, change) for part in supply for change in token.changes(part))
        if not creating or any(_growth(part, change.write) <= 0 for part, change in changes):
            return creating
        amounts = dict.fromkeys(numeric_words(flow), Range(1, 1 << 200))
        capped = token.future(token.spans | {part: token.stored(part) for part in supply}, amounts)
        reached = flow.reached(lambda t: capped.allows(t) or supply.isdisjoint(fields(t.condition)))
        return [node for node in creating if node in reached]

    def _creates(self, flow: Flow, node: Node, ending: Ending) -> bool:
        moves = self._ledger.moves(ending)
        if self._writes_blindly(ending):
            return True
        if any(move.slot in ending.stale for move in moves if direction(move.change) > 0):
            # Sent to oneself, the credit overwrites the debit.
            return len(moves) > 1 and not any(map(_compares_parties, flow.tests))
        debits = [move for move in moves if direction(move.change) < 0]
        if any(self._can_wrap(flow, node, move) for move in debits):
            return True
        if debits and self._credits_more(flow, node, moves):
            return True
        if self._ledger.counts_shares and debits:
            return False
        total: Sum = Counter()
        for move in moves:
            total.update(move.change)
        set_freely = any(move.overwrites and +move.change for move in moves)
        if set_freely and all(move.overwrites for move in debits) and len(moves) == 1:
            return True
        return direction(total) > 0 and not self._releases(ending)

    def _credits_more(self, flow: Flow, node: Node, moves: list[Move]) -> bool:
        """Than it debits, for a usual amount or one that overflows."""
        counts_shares = self._ledger.counts_shares
        for amount in _AMOUNTS[:1] if counts_shares else _AMOUNTS:
            sample, reached = self._sample(flow, amount)
            given, taken = Counter[object](), Counter[object]()
            for move in moves if node in reached else ():
                old, new = sample.exact(move.old), sample.exact(move.new)
                if old is None or new is None:
                    return False
                # A debit from a book that the sample leaves empty wraps round.
                change = signed(new - old & WORD) if counts_shares else new - old
                # Shares and tokens are kept in different books.
                book = counts_shares and place(move.slot).variable
                (given if change > 0 else taken)[book] += abs(change)
            # A hundredth more may be rounding.
            books = +taken if counts_shares else given
            if any(100 * given[book] > 101 * taken[book] for book in books):
                return True
        return False

    def _sample_of(self, flow: Flow, amount: int) -> tuple[World, dict[Node, None]]:
        """Values for a call among holders of some tokens, and where it can get to."""
        pinned = dict.fromkeys(numeric_words(flow), amount)
        unset = {part: exactly(0) for part in self._token.read_fields if len(part.variable) > 1}
        held = {
            part: exactly(_SOME_BALANCE)
            for part in ({} if self._ledger.counts_shares else unset)
            for balance in self._ledger.balances
            if part.variable == balance.variable and part.shift == balance.shift
        }
        sample, loose = self._token.world(pinned, unset | held), self._token.world(pinned, held)
        # The caller may be on any list, but a check of a balance is on the sample's amounts.
        worlds = {t: sample if held.keys() & fields(t.condition) else loose for t in flow.tests}
        return sample, flow.reached(lambda test: worlds[test].allows(test))

    def _can_wrap(self, flow: Flow, node: Node, debit: Move) -> bool:
        """Taking more than a balance holds, unchecked, leaves it enormous."""
        taken = [each for each in debit.change if debit.change[each] < 0]
        balance = load(debit.slot)
        if debit.overwrites or any(balance in leaves(each) for each in taken):
            return False
        if self._ledger.counts_shares or len(self._ledger.balances) > 1:
            return False
        variables = {part.variable for part in self._ledger.balances}

        def unchecked(test: Test) -> bool:
            if len(next(iter(variables))) > 2:
                return not variables & {part.variable for part in fields(test.condition)}
            return balance not in leaves(test.condition)

        return flow.gets_to([node], lambda test: unchecked(test) and self._token.ever.allows(test))

    def _releases(self, ending: Ending) -> bool:
        """The credit comes out of another entry of the same holder, such as a locked balance."""
        if any(_growth(part, w) > 0 for part in self._ledger.supply for w in ending.writes):
            return False
        gains = {move.holder: move.change for move in self._ledger.moves(ending)}
        for write in ending.writes:
            variable, keys = write.place
            if variable not in self._ledger.variables and keys and keys[0] in gains:
                change = difference(write.word, load(write.slot))
                change.update(gains[keys[0]])
                if not any(change.values()):
                    return self._is_paid_for(Field(variable, WORD))
        return False

    def _is_paid_for(self, entry: Field) -> bool:
        """Whatever is added to it comes out of something else."""
        for flow, nodes, write, value in self._token.changes(entry):
            if value != 0 and (_growth(entry, write) >= 0 or load(write.slot) not in leaves(value)):
                changes = (
                    difference(other.word, load(other.slot))
                    for other in flow.endings[nodes[0]].writes
                    if load(other.slot) in leaves(other.word)
                )
                if all(direction(change) >= 0 for change in changes):
                    return False
        return True

    def _is_bought(self, ending: Ending) -> bool:
        gains = [each for move in self._ledger.moves(ending) for each in +move.change]
        return bool(gains) and all(PAYMENT in leaves(each) for each in gains)

    def _is_redeemable(self) -> bool:
        """Anyone can give tokens back and be paid, as with a wrapped coin or a vault."""
        for flow, nodes, call in self._token.reaches:
            pays = call.value != 0 or (call.selector == _PUSH and is_fixed(call))
            if pays and self._access.is_open(flow, nodes):
                moves = (self._ledger.moves(ending) for ending in flow.endings.values())
                if any(each and all(direction(m.change) < 0 for m in each) for each in moves):
                    return True
        return False

    def _writes_blindly(self, ending: Ending) -> bool:
        """To a slot of the caller's choice, or one worked out beforehand that nothing reads."""
        for write in ending.writes:
            variable = write.place.variable
            if variable == ANYWHERE:
                return True
            if len(variable) == 1 and variable[0] >= LEAST_HASH and self._is_unread(variable[0]):
                return write.word != 0 if isinstance(write.word, int) else write.word.op != "pack"
        return False

    def _is_unread(self, slot: int) -> bool:
        return all(abs(read - slot) > NEARBY for flow in self._token.flows for read in flow.read)

    def _site(self, flow: Flow, nodes: list[Node]) -> Site:
        return Site(self._token, self._access, flow, nodes)


def _growth(part: Field, write: Write) -> int:
    """Its sign. Zero for a write to something else."""
    value = write.to(part)
    return 0 if value is None else direction(difference(value, part.of(load(write.slot))))


def _is_payment(call: OutCall) -> bool:
    return call.selector == _PULL and is_fixed(call) and call.arguments[:1] == (CALLER,)


def _compares_parties(test: Test) -> bool:
    sides = test.condition.args
    return (
        test.condition.op == "eq"
        and all(leaves(side, "argument", "caller") for side in sides)
        and (leaves(sides[0]) != leaves(sides[1]))
    )

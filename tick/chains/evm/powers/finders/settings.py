"""Finds the writes that can still change what a sale reads, and the states that each can leave.

Guards, passwords and delays are taken as passed, so the states bound what any sequence of calls can
do. Trials then write each state to storage, and see whether holders are harmed.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from propcache import cached_property

from tick.chains.evm.powers.arguments import (
    Pins,
    address_words,
    number_choices,
    numeric_words,
    words_of,
)
from tick.chains.evm.powers.bytecode.flow import BranchCondition, Ending, FlowGraph, Node, Write
from tick.chains.evm.powers.bytecode.intervals import Interval, IntervalEnv, exactly, overridden
from tick.chains.evm.powers.bytecode.storage_layout import (
    StorageField,
    Variable,
    fields,
    load,
    locate,
)
from tick.chains.evm.powers.bytecode.terms import CALLER, ORIGIN, THIS, WORD, Term, Value, leaves
from tick.chains.evm.powers.contract import BLOCK, TIME
from tick.chains.evm.powers.effects.harness import Harness
from tick.chains.evm.powers.finders.untried import Untried
from tick.chains.evm.powers.guards import Access
from tick.chains.evm.powers.sale_inputs import SaleInputs
from tick.chains.evm.powers.token_model import difference
from tick.domain.power import PowerKind

State = dict[int, int]
"""The new word of each of some slots."""
_Values = Mapping[StorageField, int]
_MOST_GROUPS = 12
_MOST_SOURCES = 4
_CHOSEN = ("argument", "caller", "origin")
# How many times a step is taken to be repeated: by a controller, and by the trading of strangers.
_REPEATS, _TRADES = (5, 100), (5, 100, 10_000)


class Setter(NamedTuple):
    """Writes that one function makes together."""

    flow: FlowGraph
    writes: tuple[Write, ...]
    nodes: tuple[Node, ...]
    is_routine: bool
    """Whether they are the bookkeeping of a transfer."""

    @property
    def is_timestamp(self) -> bool:
        return any(not leaves(write.word).isdisjoint((TIME, BLOCK)) for write in self.writes)


class Settings:
    def __init__(self, inputs: SaleInputs, access: Access, harness: Harness) -> None:
        self._access = access
        self._model, self._token, self._inputs = inputs.model, inputs.model.token, inputs
        self._harness, self._untried = harness, Untried(inputs, harness.supply)
        self._outcomes: dict[tuple[Setter, int], list[_Values]] = {}
        self.conversions: set[FlowGraph] = set()
        """Functions that change how a balance is read while they rewrite it, as excluding a holder
        from reflections does. Only a real call shows the result. Computing `setters` fills it."""

    @cached_property
    def setters(self) -> list[Setter]:
        read = self._inputs.declared_slots
        return [
            setter
            for setter in self._all_setters
            if any(write.location.variable[0] in read for write in setter.writes)
        ]

    def states(self, setter: Setter) -> list[State]:
        outcomes = self._totals(setter) if self._is_total(setter) else self._values(setter, 2)
        outcomes += [
            each for field in self.written(setter) for each in self._between(field, outcomes)
        ]
        states = (state for values in outcomes for state in self._in_storage(setter, values))
        return list({tuple(state.items()): state for state in states if state}.values())

    def _is_total(self, setter: Setter) -> bool:
        """Return whether transfers add their amounts up in it, or start such a sum anew."""
        sizes = self._inputs.sizes
        return not self._is_deliberate(setter) and all(
            slot in self._summed_slots and (word == 0 or sizes & leaves(word))
            for slot, word in setter.writes
        )

    @cached_property
    def _summed_slots(self) -> set[Value]:
        writes = (write for each in self._all_setters if each.is_routine for write in each.writes)
        sizes = self._inputs.sizes
        return {
            slot for slot, word in writes if load(slot) in leaves(word) and sizes & leaves(word)
        }

    def _totals(self, setter: Setter) -> list[_Values]:
        """A total that a sale only passes on makes sense only with the amounts behind it."""
        supply, inputs = self._harness.supply, self._inputs
        return [
            {field: number}
            for field in self.written(setter)
            for number in (*inputs.bounds(field), *[supply, 100 * supply] * (field in inputs.rates))
            if self._harness.small < number <= field.mask >> field.shift >> 1
        ]

    def fields_of(self, write: Write) -> list[StorageField]:
        """Return each field that a write changes. A variable that no term reads is one field."""
        known = self._fields.get(variable := write.location.variable)
        return [f for f in known or [StorageField(variable, WORD)] if write.to(f) is not None]

    def written(self, setter: Setter) -> list[StorageField]:
        return list(dict.fromkeys(field for _, field in self._parts(setter)))

    def sets_a_rate(self, setter: Setter) -> bool:
        inputs = self._inputs
        rates = inputs.rates.intersection(() if setter.is_routine else self.written(setter))
        return any(each.variable[0] not in self._model.balance_slots for each in rates)

    def moves_tokens(self, setter: Setter) -> bool:
        """Return whether it can change the amounts that are moved, and not just which way."""
        return setter.flow.written <= self._model.balance_slots or any(
            write.location.variable in self._inputs.amount_variables for write in setter.writes
        )

    def sources(self, setter: Setter) -> set[StorageField]:
        """Return the fields that limit or make up what the setter writes."""
        used = {field for write, _ in self._parts(setter) for field in fields(write.word)}
        words = self._words(setter)
        for branch in () if setter.is_routine else setter.flow.branches:
            if not words.isdisjoint(leaves(branch.condition)):
                used |= fields(branch.condition)
        return used - self._model.supply - self._model.scales

    def is_predictable(self, setter: Setter) -> bool:
        """Return whether the setter's states stand for everything that it can write."""
        inputs = self._inputs
        is_open = not self._access.self_served(setter.flow).keys().isdisjoint(setter.nodes)
        return not any(
            self._is_scrambled(setter, write, field, is_open)
            or (not setter.is_routine and field.variable in inputs.read_by_list)
            or (
                not (is_open and write.location.keys) and self._escapes_trials(setter, write, field)
            )
            for write, field in self._parts(setter)
            if field in inputs.used_fields or field in inputs.loop_lengths
        )

    def _is_scrambled(
        self, setter: Setter, write: Write, field: StorageField, is_open: bool
    ) -> bool:
        """Return whether someone chooses a value whose effect no boundary predicts."""
        if field.is_flag or field.variable not in self._inputs.scrambled_variables:
            return False
        keys = write.location.keys
        # An entry that anyone can write is a threat only if it is another's.
        is_imposed = keys[0] is not CALLER if is_open and keys else self._is_deliberate(setter)
        return is_imposed and bool(leaves(field.of(write.word), "argument", "reply", "memory"))

    def _escapes_trials(self, setter: Setter, write: Write, field: StorageField) -> bool:
        """Return whether the effect needs past trades, a long list, or an entry that no test trade
        reads."""
        needs_more = field in self._untried.weighed_against_history or words_of(
            setter.flow, "content"
        )
        is_length = (
            field in self._inputs.loop_lengths
            and field.variable[0] not in self._model.balance_slots
        )
        is_unread = bool(write.location.keys) and field.variable not in self._entries
        return bool(needs_more and self._is_deliberate(setter)) or (
            not setter.is_routine and (is_length or is_unread)
        )

    def untried_harms(self, setter: Setter, kinds: Set[PowerKind]) -> Iterator[PowerKind]:
        """Yield the harms that the setter's values open to some trade, tried or not."""
        parts = [each for each in self._parts(setter) if self._is_imposed(setter, *each)]
        if not parts:
            return
        outcomes = [{f: v[f] for _, f in parts if f in v} for v in self._values(setter, 2)]
        # A stored address can be whichever one the sale looks for.
        outcomes += (
            {field: number}
            for write, field in parts
            if field.mask.bit_count() == 160 and leaves(field.of(write.word), *_CHOSEN)
            for number in self._inputs.bounds(field)
        )
        yield from self._untried.opened_by(outcomes, kinds)

    def _is_deliberate(self, setter: Setter) -> bool:
        """Return whether it is no bookkeeping, or looks like it but only one wallet sets it off."""
        env, pool = self._token.env_now(), int(self._harness.pool or "0", 16)

        def is_usual(branch: BranchCondition) -> bool:
            guard = self._access.guard(branch)
            own = (pool, int(self._token.address, 16))
            return not guard or guard.is_list or env.exact(guard.required) in own

        return not (setter.is_routine and setter.flow.can_reach(setter.nodes, is_usual))

    def _is_imposed(self, setter: Setter, write: Write, field: StorageField) -> bool:
        """Return whether it is a setting, or a mark that one account puts on another."""
        if not (keys := write.location.keys):
            return self._is_deliberate(setter)
        is_own = keys[0] is CALLER or leaves(keys[0], "signer")
        is_kept = self._untried.is_history(field) or field.variable[0] in self._model.balance_slots
        return not (is_own or is_kept)

    def signals(self) -> Iterator[State]:
        """Yield states that no function of the token need write: a third party's balance or
        allowance, the pool's balance and the supply."""
        harness, model = self._harness, self._model
        own = {int(each or "0", 16) for each in (harness.wallets.holder, harness.spender)}
        for field in sorted({f for each in self._inputs.conditions for f in fields(each)}):
            if field in model.supply - model.scales and self._token.changes(field):
                slot, supplies = (
                    field.variable[0],
                    range(harness.supply // 100, 100 * harness.supply),
                )
                yield from (
                    {slot: n}
                    for n in self._inputs.bounds(field)
                    if n in supplies and field.mask == WORD
                )
            if field.variable not in model.variables or model.counts_shares:
                continue
            for slot, keys in self._entries.get(field.variable, {}).items():
                numbers = set(self._inputs.numbers(field))
                if keys[0] == int(harness.pool or "0", 16):
                    # A threshold may be on a multiple of the pool's balance, or on its share.
                    numbers |= {harness.supply // 20} if numbers else set()
                    numbers = {n for n in numbers if n > harness.supply // 100}
                elif keys[0] == int(harness.token, 16) and self._inputs.makes_calls:
                    continue
                elif keys[0] not in own:
                    numbers |= {1, harness.supply // 20}
                else:
                    numbers = {n for n in numbers if n > harness.held}
                yield from ({slot: n << field.shift} for n in sorted(numbers) if n < harness.supply)

    @cached_property
    def _entries(self) -> dict[Variable, dict[int, tuple[int | None, ...]]]:
        """For each mapping, the slots that the test holder's sale or buy reads, with their keys."""
        harness, found = self._harness, dict[Variable, dict[int, tuple[int | None, ...]]]()
        holder = int(harness.wallets.holder, 16)
        pool = int(harness.pool or harness.wallets.payee, 16)
        loads = [leaf.args[0] for leaf in self._inputs.leaves if leaf.op == "load"]
        for method in self._model.sale_calls:
            for sender, recipient in (holder, pool), (pool, holder):
                parties = {CALLER: int(harness.spender or "0", 16), ORIGIN: holder}
                named = {method.recipient: recipient, method.sender: sender}
                pins = {term: each for term, each in named.items() if isinstance(term, Term)}
                env = self._token.env_now(parties | pins)
                for slot in loads:
                    variable, keys = locate(slot)
                    if keys and (exact := env.exact(slot)) is not None:
                        found.setdefault(variable, {})[exact] = tuple(map(env.exact, keys))
        return found

    @cached_property
    def _all_setters(self) -> list[Setter]:
        return [setter for flow in self._token.flows for setter in self._setters_in(flow)]

    def _setters_in(self, flow: FlowGraph) -> Iterator[Setter]:
        model = self._model
        endings = {node: node.ending for node in self._token.live[flow] if node.ending}
        moves = any(field.variable[0] in flow.written for field in model.balances)
        in_transfers = {slot for each in model.transfers for slot in each.written}
        skipped = self._skipped(flow, endings, moves)
        groups: dict[tuple[Write, ...], list[Node]] = {}
        routine: dict[Write, list[Node]] = {}
        for node, ending in endings.items():
            own = []
            for write in ending.writes:
                if write.location.variable in skipped and not self._is_beside_a_balance(write):
                    continue
                slot = write.location.variable[0]
                if flow in self._inputs.flows or (moves and slot in in_transfers):
                    routine.setdefault(write, []).append(node)
                else:
                    own.append(write)
            if own:
                groups.setdefault(tuple(own), []).append(node)
        if len(groups) > _MOST_GROUPS:
            singly: dict[tuple[Write, ...], list[Node]] = {}
            for together, nodes in groups.items():
                for write in together:
                    singly.setdefault((write,), []).extend(nodes)
            groups = singly
        yield from (Setter(flow, each, tuple(nodes), False) for each, nodes in groups.items())
        yield from (Setter(flow, (each,), tuple(nodes), True) for each, nodes in routine.items())

    def _is_beside_a_balance(self, write: Write) -> bool:
        """Return whether it changes only the spare bits of a balance's slot."""
        own = [each for each in self._model.balances if each.variable == write.location.variable]
        return bool(own) and all(write.to(each) is None for each in own)

    def _skipped(
        self, flow: FlowGraph, endings: Mapping[Node, Ending], moves: bool
    ) -> set[Variable]:
        """Return the accounting that a function writes, which is no setting."""
        model, skipped = self._model, set(self._model.variables)
        written = {write.location.variable for each in endings.values() for write in each.writes}
        is_transfer, scales = (
            flow in model.transfers,
            {f.variable for f in model.scales | model.supply},
        )
        if moves:
            skipped |= scales
            if not is_transfer and (
                read := {v for v in written - skipped if v[0] in self._model.balance_slots}
            ):
                self.conversions.add(flow)
                skipped |= read
        records = {each for each in written if len(each) > 1 and each[0] in self._second_records}
        if records and not is_transfer:
            reached = self._access.self_served(flow)
            records = (
                records if all(n in reached for n, e in endings.items() if e.writes) else set()
            )
        return skipped | records

    @cached_property
    def _second_records(self) -> set[int]:
        """The declared slots in which transfers keep amounts a second time, such as votes and their
        checkpoints. Their entries make sense only together, so only real calls change them."""
        sizes, found = self._inputs.sizes, set[int]()
        for flow in self._model.transfers:
            for write in {write for ending in flow.endings.values() for write in ending.writes}:
                variable, keys = write.location
                if (
                    keys
                    and variable not in self._model.variables
                    and not sizes.isdisjoint(leaves(write.word))
                ):
                    change = difference(write.word, load(write.slot))
                    if len(keys) > 1 or any(change[each] < 0 for each in sizes):
                        found |= {
                            variable[0],
                            *(f.variable[0] for key in keys[1:] for f in fields(key)),
                        }
        return found

    def _parts(self, setter: Setter) -> list[tuple[Write, StorageField]]:
        return [(write, field) for write in setter.writes for field in self.fields_of(write)]

    @cached_property
    def _fields(self) -> dict[Variable, list[StorageField]]:
        found: dict[Variable, list[StorageField]] = {}
        for field in sorted(self._token.read_fields):
            found.setdefault(field.variable, []).append(field)

        def is_own(field: StorageField) -> bool:
            """A packed slot is also read in wider parts, which count only if a sale reads them."""
            narrower = (g != field and not g.mask & ~field.mask for g in found[field.variable])
            return field in self._inputs.used_fields or not any(narrower)

        return {variable: list(filter(is_own, some)) for variable, some in found.items()}

    def _words(self, setter: Setter) -> set[Term]:
        """Return the inputs of the written values, other than storage and the clock."""
        found = {leaf for write in setter.writes for leaf in leaves(write.word)}
        return {leaf for leaf in found - {TIME, BLOCK, THIS} if leaf.op != "load"}

    def _values(self, setter: Setter, depth: int) -> list[_Values]:
        """Return values that the setter can leave, after up to `depth` other writes."""
        if (setter, depth) not in self._outcomes:
            found = list(self._after(setter, {}))
            own = self.written(setter)
            for source in sorted(self.sources(setter))[:_MOST_SOURCES] if depth else ():
                for number in self._extremes(source, depth - 1, setter):
                    further = list(self._after(setter, {source: number}))
                    found += further
                    if source in own:
                        found += self._repeated(setter, source, number, further)
            self._outcomes[setter, depth] = _ends(found, self._inputs)
        return list(self._outcomes[setter, depth])

    def _extremes(self, field: StorageField, depth: int, asker: Setter) -> set[int]:
        """Return the lowest and the highest value that a write can give the field."""
        numbers = [
            values[field]
            for setter in self._writers.get(field, ())
            if setter == asker or not setter.is_routine
            for values in self._values(setter, 0 if setter == asker else depth)
            if field in values
        ]
        return {min(numbers), max(numbers)} - {self._current(field)} if numbers else set()

    @cached_property
    def _writers(self) -> dict[StorageField, list[Setter]]:
        found: dict[StorageField, list[Setter]] = {}
        for setter in self._all_setters:
            for field in self.written(setter):
                found.setdefault(field, []).append(setter)
        return found

    def _repeated(
        self, setter: Setter, field: StorageField, first: int, further: Sequence[_Values]
    ) -> Iterator[_Values]:
        """If a second call moves the field further than the first, yield where many more lead."""
        step = first - self._current(field)
        if any((values[field] - first) * step > 0 for values in further):
            counts = _TRADES if setter.is_routine else _REPEATS
            starts = {
                first + count * step for count in counts if abs(step) == 1 or not setter.is_routine
            }
            starts |= {n - each for n in self._inputs.bounds(field) for each in (0, step)}
            for start in starts:
                if (start - first) * step > 0 and 0 <= start < field.mask >> field.shift:
                    yield from self._after(setter, {field: start})

    def _after(self, setter: Setter, stored: _Values) -> Iterator[_Values]:
        """Yield what one call leaves, with these fields changed beforehand."""
        flow, harness, words = setter.flow, self._harness, self._words(setter)
        parts, own = self._parts(setter), set(self.written(setter))
        numeric = [word for word in numeric_words(flow) if word in words]
        sought = {n for field in own for n in self._inputs.numbers(field)}
        limited = own & stored.keys()
        chosen = () if setter.is_routine else numeric
        branches = flow.branches if chosen or limited else ()
        limits = {each for each in branches if _is_limit(each.condition, chosen, limited)}
        is_reached = flow.reach_test(setter.nodes, self._token.env_ever.allows, limits)

        def accepts(pins: Pins) -> bool:
            if setter.is_routine and not stored:
                return all(number <= harness.supply for number in pins.values())
            return is_reached(self._env(stored, pins, sample=False).allows)

        if setter.is_routine and own & self.sources(setter):
            small = dict.fromkeys(numeric, harness.small)
            numbers = [small] if accepts(small) else []
        else:
            numbers = number_choices(
                flow, numeric, self._env(stored, {}, sample=False), sought, accepts
            )
        for pins in numbers:
            for others in self._other_inputs(setter, words - pins.keys()):
                env = self._env(stored, pins | others, sample=True)
                written = {field: env.interval(field.of(w.word)).high for w, field in parts}
                yield {**stored, **written}

    def _other_inputs(self, setter: Setter, words: set[Term]) -> Iterator[Pins]:
        """Yield values for the flags, the addresses, and whatever comes from outside the call."""
        harness, wallets = self._harness, self._harness.wallets
        addresses = {*address_words(setter.flow), CALLER, ORIGIN} & words
        flags = set(words_of(setter.flow, "bool")) & words
        unknown = words - addresses - flags
        accounts = [wallets.holder, harness.pool or wallets.payee, wallets.reverter, "0"]
        accounts = accounts[: 2 if setter.is_routine else 4] if addresses else accounts[:1]
        levels = (1, 0, harness.supply) if unknown else (1, 0) if flags else (1,)
        for account in accounts:
            for level in levels[:2] if setter.is_routine else levels:
                pins = {word: min(level, word.bits) for word in flags | unknown}
                yield pins | dict.fromkeys(addresses, int(account, 16))

    def _env(self, stored: _Values, pins: Pins, *, sample: bool) -> IntervalEnv:
        """A sample takes each mapping entry to be a test holder's, so that all values are exact."""
        token = self._token
        known: dict[StorageField, Interval] = {f: exactly(n) for f, n in stored.items()}
        if not sample:
            return token.env_now(pins, known)
        clock = {TIME: token.block.timestamp, BLOCK: token.block.l1_number or token.block.number}
        return IntervalEnv(
            lambda field: overridden(field, exactly(self._current(field)), known),
            {
                leaf: exactly(n)
                for leaf, n in {**clock, THIS: int(token.address, 16), **pins}.items()
            },
        )

    def _current(self, field: StorageField) -> int:
        if field in self._model.balances:
            return self._harness.held
        return self._token.stored(field).exact or 0

    def _between(self, field: StorageField, outcomes: Sequence[_Values]) -> Iterator[_Values]:
        """Yield the values that matter to a sale within the range that was seen."""
        numbers = {values[field] for values in outcomes}
        for number in self._inputs.numbers(field) if len(numbers) > 2 else ():
            if min(numbers) < number < max(numbers) and number not in numbers:
                yield {field: number}

    def _in_storage(self, setter: Setter, values: _Values) -> Iterator[State]:
        """Yield the slots that hold these values: one state for each entry that a sale reads."""
        token, env = self._token, self._token.env_now()
        slots = {field: write for write, field in self._parts(setter)}
        fixed: State = {}
        entries: dict[int, State] = {}
        for field, number in values.items():
            write = slots.get(field)
            slot = env.exact(write.slot) if write else None
            slot = field.variable[0] if len(field.variable) == 1 else slot
            if slot is not None:
                word = fixed.get(slot, token.slots.get(slot, 0))
                fixed[slot] = word & ~field.mask | number << field.shift & field.mask
            elif write:
                for slot, keys in self._entries.get(field.variable, {}).items():
                    if self._can_write(setter, write, keys):
                        state = entries.setdefault(hash(keys), {})
                        state[slot] = state.get(slot, 0) | number << field.shift & field.mask
        fixed = {slot: word for slot, word in fixed.items() if word != token.slots.get(slot)}
        yield from [fixed | state for state in entries.values()] or [fixed]

    def _can_write(self, setter: Setter, write: Write, keys: Sequence[int | None]) -> bool:
        """A holder's own settings do not count, nor does an entry for some other, fixed key."""
        env, harness = self._token.env_now(), self._harness
        own = {
            int(each or "0", 16) for each in (harness.wallets.holder, harness.pool, harness.spender)
        }
        return all(
            env.exact(term) in (None, key)
            and (
                setter.is_routine
                or not (term is CALLER or leaves(term, "signer"))
                or key not in own
            )
            for term, key in zip(write.location.keys, keys, strict=False)
        )


def _is_limit(condition: Term, words: Sequence[Term], limited: set[StorageField]) -> bool:
    """Return whether a condition reads one of these arguments or fields.

    All of a mapping's entries are taken as equal, so a test between two is no limit.
    """
    read = (locate(each.args[0]).variable for each in leaves(condition, "load"))
    counts = Counter(read) if (used := limited & fields(condition)) else {}
    return not leaves(condition).isdisjoint(words) or any(counts[f.variable] == 1 for f in used)


def _ends(outcomes: Sequence[_Values], inputs: SaleInputs) -> list[_Values]:
    """Keep the first outcome with each value that matters, and with each field's extremes."""
    kept: list[_Values] = []
    for field in dict.fromkeys(field for values in outcomes for field in values):
        having: dict[int, list[_Values]] = {}
        for values in (each for each in outcomes if field in each):
            having.setdefault(values[field], []).append(values)
        numbers = sorted(having)
        wanted = {*numbers[:2], *numbers[-2:], *inputs.numbers(field)}
        for some in (having[number] for number in having if number in wanted):
            kept.append(some[0])
            # Rates that are all high can pass 100% together, which stops a sale and shows no tax.
            if field in inputs.rates:
                kept.append(min(some, key=lambda values: sum(values.values())))
    return list({tuple(values.items()): values for values in kept}.values())

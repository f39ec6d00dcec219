"""Decides when a path has nothing new to show, and can join one that came to the same test."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache, lru_cache, reduce
from itertools import count, starmap
from operator import or_

from tick.chains.evm.powers.bytecode.flow import Node
from tick.chains.evm.powers.bytecode.places import ANYWHERE, fields, place
from tick.chains.evm.powers.bytecode.state import State
from tick.chains.evm.powers.bytecode.terms import Term, Value, leaves, term

FLAGS: dict[Value, int] = {0: 0, 1: 1}
_KEPT_APART = 3
# Past so many paths at one test, they are merged though they wrote different single variables.
_CROWD = 4
# And past so many, their flags are blurred.
_THRONG = 7
_SOURCE_BITS = 256
_SCRATCH_WORDS = 4
# The depths of the stack seldom change, so what is known of each slab of it is kept.
_SLAB = 8


@dataclass
class _Meeting:
    exact: dict[object, Node] = field(default_factory=dict)
    sources: dict[Node, int] = field(default_factory=dict)
    """For each path, a bit for each source of each word that it holds."""
    seen: int = 0


class Meetings:
    def __init__(self) -> None:
        self._meetings: dict[object, _Meeting] = defaultdict(_Meeting)
        self._ways_in: dict[object, set[object]] = defaultdict(set)
        self._arrivals: Counter[object] = Counter()
        self._source_bits: dict[object, int] = defaultdict(count().__next__)
        self._positions: dict[object, int] = defaultdict(count(0, _SOURCE_BITS).__next__)
        self._flags: dict[object, dict[int, Value | None]] = defaultdict(dict)
        self._bits = cache(self._bits_of)
        self._slab_bits = cache(self._bits_of_slab)
        self._stored_bits = cache(self._bits_of_storage)

    def meet(
        self, state: State, site: object, condition: Term, *, splits: bool
    ) -> tuple[Node, bool]:
        """The test's node, and whether it is new. A path is followed further if it is among the
        first, or computes something from a source that no other did."""
        site = site, state.laps
        ways_in = self._ways_in[site]
        ways_in.add(state.came_by)
        if not splits and len(ways_in) == 1:
            # Most tests are checks in a row, whose paths were told apart at the first.
            return Node(), True
        crowded = self._arrivals[site] >= _CROWD
        self._blur_flags(state, site)
        stack = (*state.stack, condition)
        # A known flag decides later tests, so paths that differ in one are never merged.
        flags = tuple(map(FLAGS.get, stack))
        entries = frozenset(filter(_is_an_account, state.storage) if crowded else state.storage)
        known = state.has_empty_lists, state.zero, crowded or state.nonzero
        meeting = self._meetings[site, flags, entries, known]
        memory = {
            at: w for at, w in state.memory.items() if type(w) is Term and at >= _SCRATCH_WORDS
        }
        net = {at: word for at, word in memory.items() if _is_net(word)}
        held = (*stack, *state.storage.values(), *net.values())
        exact = tuple([word for word in held if type(word) is Term])
        sources = self._stored_bits(tuple(state.storage.items()))
        for start in range(0, len(stack), _SLAB):
            sources |= self._slab_bits(start, stack[start : start + _SLAB])
        for at, word in (net if crowded else memory).items():
            sources |= self._bits(~at, word)
        if meeting.sources and not sources & ~meeting.seen:
            if exact in meeting.exact:
                return meeting.exact[exact], False
            if crowded or len(meeting.sources) >= _KEPT_APART:
                differences = {node: each ^ sources for node, each in meeting.sources.items()}
                return min(differences, key=lambda node: differences[node].bit_count()), False
        node = meeting.exact[exact] = Node()
        meeting.sources[node] = sources
        meeting.seen |= sources
        self._arrivals[site] += 1
        return node, True

    def _blur_flags(self, state: State, site: object) -> None:
        """In a throng a flag that varies becomes unknown, so that its combinations can meet."""
        seen = self._flags[site]
        for index, word in enumerate(state.stack):
            if word.bits <= 0xFF if type(word) is Term else word in FLAGS:
                varies = seen.setdefault(index, word) != word
                if varies:
                    seen[index] = None
                if varies and word in FLAGS and self._arrivals[site] >= _THRONG:
                    state.stack[index] = term("flag", index, bits=1)

    def _bits_of_slab(self, start: int, words: tuple[Value, ...]) -> int:
        return reduce(or_, starmap(self._bits, enumerate(words, start)))

    def _bits_of_storage(self, writes: tuple[tuple[Value, Value], ...]) -> int:
        return reduce(or_, (self._bits(place(slot).variable, word) for slot, word in writes), 0)

    def _bits_of(self, where: object, word: Value) -> int:
        sources: set[object] = set()
        if isinstance(word, Term):
            sources = {leaf if leaf.op == "argument" else leaf.op for leaf in leaves(word)}
            sources.update(fields(word), word.factors)
        elif word <= 100 or word % 50 == 0 or word >= 0x6000:
            # The rest are offsets in code and memory, which differ between paths that are alike.
            sources = {word}
        bits = {1 << self._source_bits[source] % _SOURCE_BITS for source in sources}
        return sum(bits) << self._positions[where] if bits else 0


def _is_net(word: Term) -> bool:
    """Such as an amount after tax, which some tokens pass on in a struct."""
    return word.op in ("sub", "div") and bool(leaves(word, "argument"))


@lru_cache(maxsize=4096)
def _is_an_account(slot: Value) -> bool:
    """Such as a balance, as opposed to an item of a list."""
    variable, keys = place(slot)
    return len(keys) == 1 and isinstance(slot, Term) and slot.op == "hash" and variable != ANYWHERE

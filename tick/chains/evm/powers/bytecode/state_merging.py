"""Merges a path into an earlier one at the same branch if it would show nothing new."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache, lru_cache, reduce
from itertools import count, starmap
from operator import or_

from tick.chains.evm.powers.bytecode.flow import Node
from tick.chains.evm.powers.bytecode.state import FIRST_ALLOCATED_WORD, State
from tick.chains.evm.powers.bytecode.storage_layout import ANYWHERE, fields, locate
from tick.chains.evm.powers.bytecode.terms import Term, Value, leaves, term

FLAGS: dict[Value, int] = {0: 0, 1: 1}
_MOST_UNMERGED = 3
# With this many paths at one branch, merge them even if they wrote different scalar variables.
_MANY_PATHS = 4
# With this many, also forget the flags in which they differ.
_TOO_MANY_PATHS = 7
# With this many, also merge paths that differ in the fee wallets paid, or in which fees are zero.
_CROWD = 10
_SOURCE_BITS = 256
# The bottom of the stack seldom changes, so its sources are cached in chunks of this many words.
_CHUNK = 8
_ACCOUNTS = object()


@dataclass
class _MergePoint:
    """The paths that reached one branch with the same flags and the same storage written."""

    exact: dict[object, Node] = field(default_factory=dict)
    sources: dict[Node, int] = field(default_factory=dict)
    """For each path, a bit set of the inputs that each of its words is computed from."""
    seen: int = 0


class StateMerger:
    def __init__(self) -> None:
        self._points: dict[object, _MergePoint] = defaultdict(_MergePoint)
        self._arrivals: Counter[object] = Counter()
        self._flags: dict[object, dict[int, Value | None]] = defaultdict(dict)
        self._amounts: dict[object, set[int]] = defaultdict(set)
        """For each crowded branch, the stack positions where a zero is an amount and no flag."""
        self._sources = _Sources()

    def merge(self, state: State, site: object, condition: Value) -> tuple[Node, bool]:
        """Return the graph node for this path at the branch, and whether it is a new one.

        A path gets a new node, and is explored further, if it is among the first to arrive or
        computes a word from an input that no earlier path did.
        """
        site = site, state.unrolled_loops
        has_many_paths = self._arrivals[site] >= _MANY_PATHS
        self._forget_flags(state, site)
        stack = (*state.stack, condition)
        # A concrete flag decides later branches, so paths that differ in one are never merged.
        flags = tuple(map(FLAGS.get, stack))
        is_kept = _is_an_account
        if self._arrivals[site] >= _CROWD:
            is_kept, amounts = _is_a_party, self._amounts[site]
            amounts.update(at for at, w in enumerate(stack) if type(w) is Term and w.bits > 0xFF)
            flags = tuple(None if at in amounts else flag for at, flag in enumerate(flags))
        entries = frozenset(filter(is_kept, state.storage) if has_many_paths else state.storage)
        known = state.has_empty_lists, state.zero, has_many_paths or state.nonzero
        point = self._points[site, flags, entries, known]
        memory = {
            at: w
            for at, w in state.memory.items()
            if type(w) is Term and at >= FIRST_ALLOCATED_WORD
        }
        net = {at: word for at, word in memory.items() if _is_net_amount(word)}
        held = (*stack, *state.storage.values(), *net.values())
        exact = tuple([word for word in held if type(word) is Term])
        sources = self._sources.in_storage(tuple(state.storage.items()))
        for start in range(0, len(stack), _CHUNK):
            sources |= self._sources.in_chunk(start, stack[start : start + _CHUNK])
        for at, word in (net if has_many_paths else memory).items():
            sources |= self._sources.in_word(~at, word)
        if point.sources and not sources & ~point.seen:
            if exact in point.exact:
                return point.exact[exact], False
            if has_many_paths or len(point.sources) >= _MOST_UNMERGED:
                differences = {node: each ^ sources for node, each in point.sources.items()}
                return min(differences, key=lambda node: differences[node].bit_count()), False
        is_fresh = not (state.node.calls or state.node.edges)
        node = point.exact[exact] = state.node if is_fresh else Node()
        point.sources[node] = sources
        point.seen |= sources
        self._arrivals[site] += 1
        return node, True

    def _forget_flags(self, state: State, site: object) -> None:
        """When too many paths are live, forget flags that differ so that the paths can merge."""
        seen = self._flags[site]
        for index, word in enumerate(state.stack):
            if word.bits <= 0xFF if type(word) is Term else word in FLAGS:
                varies = seen.setdefault(index, word) != word
                if varies:
                    seen[index] = None
                if varies and word in FLAGS and self._arrivals[site] >= _TOO_MANY_PATHS:
                    state.stack[index] = term("flag", index, bits=1)


class _Sources:
    """Gives the inputs of a word, at its position, as a bit set."""

    def __init__(self) -> None:
        self._source_bits: dict[object, int] = defaultdict(count().__next__)
        self._positions: dict[object, int] = defaultdict(count(0, _SOURCE_BITS).__next__)
        self.in_word = cache(self._bits_of)
        self.in_chunk = cache(self._bits_of_chunk)
        self.in_storage = cache(self._bits_of_storage)

    def _bits_of_chunk(self, start: int, words: tuple[Value, ...]) -> int:
        return reduce(or_, starmap(self.in_word, enumerate(words, start)))

    def _bits_of_storage(self, writes: tuple[tuple[Value, Value], ...]) -> int:
        words = (self.in_word(locate(slot).variable, word) for slot, word in writes)
        accounts = (self.in_word(_ACCOUNTS, slot) for slot, _ in writes if _is_an_account(slot))
        return reduce(or_, (*words, *accounts), 0)

    def _bits_of(self, where: object, word: Value) -> int:
        sources: set[object] = set()
        if where is _ACCOUNTS:
            sources = {word}
        elif isinstance(word, Term):
            sources = {leaf if leaf.op == "argument" else leaf.op for leaf in leaves(word)}
            sources.update(fields(word), word.factors)
        elif word <= 100 or word % 50 == 0 or word >= 0x6000:
            # Other constants are code and memory offsets, which differ even between similar paths.
            sources = {word}
        bits = {1 << self._source_bits[source] % _SOURCE_BITS for source in sources}
        return sum(bits) << self._positions[where] if bits else 0


def _is_net_amount(word: Term) -> bool:
    """Return whether a word looks like an amount after tax, which some tokens keep in a struct."""
    return word.op in ("sub", "div") and bool(leaves(word, "argument"))


@lru_cache(maxsize=4096)
def _is_an_account(slot: Value) -> bool:
    """Return whether a slot is a mapping's entry, such as a balance, and not an array's item."""
    variable, keys = locate(slot)
    return len(keys) == 1 and isinstance(slot, Term) and slot.op == "hash" and variable != ANYWHERE


@lru_cache(maxsize=4096)
def _is_a_party(slot: Value) -> bool:
    """Return whether a slot is the entry of an account that the call chooses."""
    return _is_an_account(slot) and bool(leaves(slot, "argument", "caller", "origin"))

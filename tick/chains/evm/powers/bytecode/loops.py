"""Stands in for the rounds of a loop that are not followed.

A loop is followed twice round. A number that other rounds would change is marked as varying,
and where one decides a test, the side that no path took is followed as well."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Any

from tick.chains.evm.powers.bytecode.state import Site, State, Visit
from tick.chains.evm.powers.bytecode.terms import Varying

_MOST_LAPS = 4
_MOST_STRAYS = 3
# Below it lie the scratch space and the pointer to free memory.
_FIRST_ALLOCATED_WORD = 4


class Loops:
    def __init__(self) -> None:
        self.taken: set[tuple[Site, bool]] = set()
        """The sides of tests that some path took."""
        self._strays: dict[tuple[Site, bool], list[State]] = defaultdict(list)
        self._laps: Counter[Hashable] = Counter()

    def may_lap(self, likeness: Hashable, *, is_certain: bool) -> bool:
        """A second round is the same for most paths, so only the first few take it."""
        self._laps[likeness] += 1
        return self._laps[likeness] <= (_MOST_LAPS if is_certain else 1)

    def keep_stray(self, state: State, site: Site, target: Any, condition: Varying) -> None:
        """Keeps a path that is about to make the same test with the other outcome."""
        side = site, not condition
        if side not in self.taken and len(self._strays[side]) < _MOST_STRAYS:
            stray, other = state.fork(state.node), int(not condition)
            if stray.stack and stray.stack[-1] is condition:
                # The first half of `a || b` leaves a copy.
                stray.stack[-1] = other
            stray.visits.pop(site, None)
            stray.pending, stray.since, stray.has_strayed = (target, other), None, True
            self._strays[side].append(stray)

    def strays(self) -> list[State]:
        """Ask when all other paths have ended. Empty when none is left."""
        while self._strays:
            side, states = self._strays.popitem()
            if side not in self.taken:
                return states
        return []


def mark_varying(state: State, since: Visit) -> None:
    """The known numbers that changed in the last round."""
    for index, (old, new) in enumerate(zip(since.stack, state.stack, strict=False)):
        if type(new) is int and new != old:
            state.stack[index] = Varying(new)
    for at, word in state.memory.items():
        if type(word) is int and at >= _FIRST_ALLOCATED_WORD and since.memory.get(at, word) != word:
            state.memory[at] = Varying(word)
    for slot, word in state.storage.items():
        if type(word) is int and since.storage.get(slot, word) != word:
            state.storage[slot] = Varying(word)


def forget_round(state: State, site: Site) -> None:
    """So that the tests since this one are made anew."""
    while next(reversed(state.visits)) != site:
        state.visits.popitem()


def begin_lap(state: State, site: Site) -> None:
    """It must not join a path that is on its first round, or neither would get out."""
    forget_round(state, site)
    state.laps |= {site}


def end_laps(state: State, site: Site) -> None:
    """Those of functions that have returned. A site lists where each call will return to."""
    state.laps = frozenset(lap for lap in state.laps if lap[1:] == site[1 : len(lap)])

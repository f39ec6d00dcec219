"""Chooses the arguments with which a function is tried."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import pairwise, product

from tick.chains.evm.powers.bytecode.calldata import abi_type_of, argument_words
from tick.chains.evm.powers.bytecode.flow import FlowGraph, Node
from tick.chains.evm.powers.bytecode.intervals import IntervalEnv
from tick.chains.evm.powers.bytecode.storage_layout import load
from tick.chains.evm.powers.bytecode.terms import (
    ADDRESS,
    WORD,
    Term,
    bit_slices,
    leaves,
    shift_and_mask,
    subterms,
)
from tick.chains.evm.powers.candidate import Step
from tick.chains.evm.powers.contract import Contract

Pins = dict[Term, int]
"""A value for each of some argument words."""

NEGATIVE = -(10**6) & WORD
"""An amount that code with a signed type, or no check for overflow, takes as less than zero."""
_HUGE = 1 << 120
_USUAL_NUMBERS = (0, 1, 2, 5, 9, 25, 50, 99, 900, 9_000, 10**6, _HUGE, WORD)
# These pass a cap that looks only at the low bits.
_HIGH_BITS = tuple(WORD << low & WORD for low in (8, 16, 32, 64, 96, 128))
_ADDRESSES = ("address", "uint160")
_MOST_BOUNDS = 24
_MOST_VARIED = 8
_LONG_LIST = 12
# Beyond this many nodes, the node rejects a bad argument faster than the graph does.
_SMALL_GRAPH = 300


def words_of(flow: FlowGraph, *kinds: str) -> list[Term]:
    return [word for word in flow.words if isinstance(word, Term) and abi_type_of(word) in kinds]


def address_words(flow: FlowGraph) -> list[Term]:
    """The types are only guessed, so a word that the code checks to be an address counts too."""
    return [
        word
        for word in flow.words
        if isinstance(word, Term)
        and (
            abi_type_of(word) in _ADDRESSES
            or frozenset((word, shift_and_mask(word, 0, ADDRESS))) in flow.equated
        )
    ]


def numeric_words(flow: FlowGraph) -> list[Term]:
    others = address_words(flow) + words_of(flow, "bool", "content")
    return [word for word in flow.words if isinstance(word, Term) and word not in others]


def bounds_of(flow: FlowGraph, words: Collection[Term], env: IntervalEnv) -> dict[int, bool]:
    """Return what the function compares these words with, and whether for equality."""
    conditions = {branch.condition for branch in flow.branches}
    found: dict[int, bool] = {}
    for each in subterms(c for c in conditions if not leaves(c).isdisjoint(words)):
        for side in each.args if each.op in ("lt", "slt", "eq") else ():
            if not leaves(each).isdisjoint(words) and (bound := env.exact(side)) is not None:
                found[bound] = found.get(bound, False) or each.op == "eq"
    return found


def number_choices(
    flow: FlowGraph,
    words: Sequence[Term],
    env: IntervalEnv,
    wanted: Collection[int],
    accepts: Callable[[Pins], bool],
) -> list[Pins]:
    """Return values for `words` that the function accepts: the extremes, and those `wanted`.

    All the words get one number. Then each gets its own: beside today's values, since one may be a
    divisor, and beside low ones, since parts are capped by their sum.
    """
    if not words:
        return [{}] if accepts({}) else []
    bounds = bounds_of(flow, words, env)
    near = {
        share + step
        for bound in sorted(bounds)[:_MOST_BOUNDS]
        for share in {bound, bound // len(words), bound // 10**9, bound // 10**18}
        for step in (-1, 0, 1)
    }
    widths = (abi_type_of(word).removeprefix("uint") for word in words)
    tops = {(1 << int(width)) - 1 for width in widths if width.isdigit()}
    tested = subterms(branch.condition for branch in flow.branches)
    is_cut = any(each.op == "pack" and not {*words}.isdisjoint(each.operands()) for each in tested)
    high_bits = _HIGH_BITS if is_cut and any(word.bits == WORD for word in words) else ()
    numbers = sorted(n for n in {*_USUAL_NUMBERS, *near, *tops, *wanted} if 0 <= n <= WORD)
    special = [*(bound for bound, is_exact in bounds.items() if is_exact), *wanted]

    def chosen(varied: Sequence[Term], others: Pins) -> list[Pins]:
        def accepted(some: Iterable[int]) -> list[int]:
            return [n for n in some if accepts(others | dict.fromkeys(varied, n))]

        taken = accepted(numbers)
        usable = [n for n in taken if n <= _HUGE]
        kept = [*(n for n in special if n in taken)]
        # A narrow type drops high bits, so a cap can lie below a number that is accepted.
        caps = [low for low, high in pairwise(numbers) if low in taken and high not in taken]
        kept = [*caps[:1], *kept[:1], *taken[:1], *usable[-1:], *kept[1:], *taken[-1:]]
        kept += accepted(low | high for low in taken[:1] for high in high_bits)[:1]
        kept += [] if others else taken[1:3]
        return [others | dict.fromkeys(varied, n) for n in dict.fromkeys(kept)]

    found = chosen(words, {})
    if len(words) == 1:
        return found
    usual = dict.fromkeys(words, 0) | _unchanged(flow, words, env)
    for word in words[:_MOST_VARIED]:
        alike = (chosen([word], dict.fromkeys(words, other)) for other in (0, 1, 10_000))
        found += chosen([word], usual) + next(filter(None, alike), [])
    return list({tuple(pins.items()): pins for pins in found}.values())


def _unchanged(flow: FlowGraph, words: Sequence[Term], env: IntervalEnv) -> Pins:
    """Return, for each word that is stored as it is, the value that is there now."""
    found: Pins = {}
    for slot, stored in {write for ending in flow.endings.values() for write in ending.writes}:
        for word, shift, mask in bit_slices(stored)[1]:
            if word in words:
                found[word] = (
                    env.exact(shift_and_mask(load(slot), -shift, mask >> max(0, shift))) or 0
                )
    return found


def steps_for(
    contract: Contract,
    flow: FlowGraph,
    nodes: Sequence[Node],
    accounts: Sequence[int],
    payee: int,
    wanted: Collection[int],
) -> Iterator[Step]:
    """Yield calls to a function, likeliest first. Each of `accounts` takes each part in turn."""
    env, numeric, addresses = contract.env_now(), numeric_words(flow), address_words(flow)

    is_left_to_node = len(flow.nodes) > _SMALL_GRAPH or not nodes
    branches = () if is_left_to_node else flow.branches
    limits = {each for each in branches if not leaves(each.condition).isdisjoint(numeric)}
    is_reached = flow.reach_test(nodes, contract.env_ever.allows, limits)

    def accepts(pins: Pins) -> bool:
        return is_left_to_node or is_reached(contract.env_now(pins).allows)

    numbers = number_choices(flow, numeric, env, wanted, accepts) or [dict.fromkeys(numeric, 1)]
    named = [each for each, is_exact in bounds_of(flow, addresses, env).items() if is_exact]
    parties: list[Pins] = []
    for account in dict.fromkeys([*accounts, *named[:4]]):
        others = dict.fromkeys(addresses, payee)
        parties += [others | {word: account} for word in addresses[:3]]
        parties.append(dict.fromkeys(addresses, account))
    # A sale's two parties, which the first two accounts are.
    parties.insert(2, parties[0] | dict(zip(addresses, accounts[:2], strict=False)))
    parties = list({tuple(pins.values()): pins for pins in parties}.values())
    flags = words_of(flow, "bool")
    switches = [dict.fromkeys(flags, 1), dict.fromkeys(flags, 0)] if flags else [{}]
    if len(flags) > 1:
        switches += [switches[1] | {flag: 1} for flag in flags[:3]]
    # Every number meets the first parties, and every party the first numbers, before the rest.
    order = sorted(
        product(range(len(parties)), range(len(numbers))), key=lambda p: (min(p), sum(p))
    )
    for rank, (party, number) in enumerate(order):
        for switch in switches:
            yield (step := Step(flow, parties[party] | numbers[number] | switch))
            if rank < 3 and "[]" in flow.types:
                yield from (_lengthened(step, length) for length in (_LONG_LIST, 1))


def _lengthened(step: Step, length: int) -> Step:
    """Return the same call with arrays of this length, to reach what only a later round does."""
    flow, values = step.flow, {abi_type_of(w): n for w, n in reversed([*step.pinned.items()])}
    longer = FlowGraph(flow.selector, flow.types, argument_words(flow.types, length))
    words = (word for word in longer.words if isinstance(word, Term))
    return Step(longer, {word: values.get(abi_type_of(word), 0) for word in words})


def calldata_for(step: Step) -> bytes:
    """Return a step's calldata. `bytes` and `string` arguments are sent empty."""
    words = list(step.flow.words)
    for index, word in enumerate(words[1:]):
        is_content = isinstance(word, Term) and abi_type_of(word) == "content"
        if is_content and isinstance(words[index], int):
            words[index] = 0
    values = (word if isinstance(word, int) else step.pinned.get(word, 0) for word in words)
    selector = b"" if step.flow.selector is None else step.flow.selector.to_bytes(4)
    return selector + b"".join(value.to_bytes(32) for value in values)

"""Chooses the arguments with which a nominee is tried."""

from collections.abc import Iterator, Sequence
from itertools import product

from tick.chains.evm.powers.bytecode.calldata import abi_type_of, argument_words
from tick.chains.evm.powers.bytecode.flow import FlowGraph
from tick.chains.evm.powers.bytecode.terms import Term, leaves
from tick.chains.evm.powers.callers import Caller
from tick.chains.evm.powers.candidate import Candidate, PowerSite, Step
from tick.chains.evm.powers.guards import SENDERS
from tick.chains.evm.powers.harness import Harness
from tick.chains.evm.powers.setters import accepted_numbers, numeric_words
from tick.chains.evm.rpc.calls import IMPLEMENTATION_SLOT
from tick.domain.power import PowerKind

# The EIP-1967 implementation slot, which a UUPS proxy expects from `proxiableUUID`.
_PROXIABLE_UUID = IMPLEMENTATION_SLOT
_MOST_ATTEMPTS = 6
_LONG_LIST = 12


class StubContracts:
    """Contracts, set by state override, that a simulated call can pass as an address."""

    def __init__(self, harness: Harness, addresses: Sequence[str]) -> None:
        self.fake_implementation, self.reverter, self.balance_eraser = addresses
        slot = (harness.holder_slot or 0).to_bytes(32).hex()
        self.code = {
            # Returns the same word for any call.
            self.fake_implementation: bytes.fromhex(f"7f{_PROXIABLE_UUID:064x}60005260206000f3"),
            self.reverter: bytes.fromhex("60006000fd"),
            # When delegated to, it zeroes the test holder's balance.
            self.balance_eraser: bytes.fromhex(f"60007f{slot}5500"),
        }


def _attempts(
    candidate: Candidate, site: PowerSite, caller: Caller, harness: Harness, stubs: StubContracts
) -> list[Sequence[Step]]:
    """Return call sequences to simulate, likeliest first, without those that must revert."""
    sender = caller.address
    as_sender = dict.fromkeys(SENDERS, int(sender, 16))
    words = [word for word in site.flow.words if isinstance(word, Term)]
    victims = leaves(candidate.victim or 0)
    found: dict[tuple[int, ...], Step] = {}
    for number, address, flag in product(
        _numbers(candidate, site, as_sender, harness),
        _addresses(candidate, sender, harness, stubs),
        (1, 0),
    ):
        values = {"address": int(address, 16), "bool": flag, "content": 0}
        pinned = {word: values.get(abi_type_of(word), number) & word.bits for word in words}
        pinned |= {word: int(harness.holder, 16) for word in words if word in victims}
        env = site.contract.env_now(pinned | as_sender)
        if caller.prelude or not site.nodes or site.is_reached(env.allows):
            found.setdefault(tuple(pinned.values()), Step(site.flow, pinned))
    steps = list(found.values())
    if steps and "[]" in site.flow.types:
        steps.insert(2, _lengthened(steps[0]))
    return [*candidate.plans, *([step] for step in steps)][:_MOST_ATTEMPTS]


def _lengthened(step: Step) -> Step:
    """Return the same call with long arrays, to reach what only a later iteration does."""
    flow, values = step.flow, {abi_type_of(word): value for word, value in step.pinned.items()}
    longer = FlowGraph(flow.selector, flow.types, argument_words(flow.types, _LONG_LIST))
    return Step(longer, {w: values[abi_type_of(w)] for w in longer.words if isinstance(w, Term)})


def calldata_for(step: Step) -> bytes:
    """Return a step's calldata. `bytes` and `string` arguments are sent empty."""
    words = list(step.flow.words)
    for index, word in enumerate(words[1:]):
        if (
            isinstance(word, Term)
            and abi_type_of(word) == "content"
            and isinstance(words[index], int)
        ):
            words[index] = 0
    values = (word if isinstance(word, int) else step.pinned.get(word, 0) for word in words)
    selector = b"" if step.flow.selector is None else step.flow.selector.to_bytes(4)
    return selector + b"".join(value.to_bytes(32) for value in values)


def _addresses(
    candidate: Candidate, sender: str, harness: Harness, stubs: StubContracts
) -> Iterator[str]:
    if candidate.kind is PowerKind.UPGRADE:
        yield from (stubs.fake_implementation, stubs.balance_eraser)
    elif candidate.kind in (PowerKind.MINT, PowerKind.SEIZE):
        yield from (harness.second_wallet, sender)
    elif candidate.needs_accrued_tax:
        # Try code that reverts on every call, and an address with no code.
        yield from (stubs.reverter, harness.holder)
    else:
        yield from filter(None, (harness.holder, harness.pool, stubs.reverter))


def _numbers(
    candidate: Candidate, site: PowerSite, as_sender: dict[Term, int], harness: Harness
) -> list[int]:
    if candidate.kind is PowerKind.MINT:
        return [harness.held, 1, 2 * harness.supply]
    if candidate.kind in (PowerKind.SEIZE, PowerKind.UPGRADE):
        return [harness.small, 1, 0]
    words = numeric_words(site.flow)
    accepted = accepted_numbers(site.contract, site.flow, site.nodes, words, as_sender)
    if candidate.kind is PowerKind.RAISE_TAX:
        return [number for number in (50, 900, 9000) if number in accepted] + accepted[-1:]
    return accepted[:1] + accepted[-1:] + accepted[1:2]

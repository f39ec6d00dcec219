"""Chooses the arguments with which a nominee is tried."""

from collections.abc import Iterator, Sequence
from itertools import product

from tick.chains.evm.powers.bytecode.calldata import argument_words, kind_of
from tick.chains.evm.powers.bytecode.flow import Flow
from tick.chains.evm.powers.bytecode.terms import Term, leaves
from tick.chains.evm.powers.callers import Caller
from tick.chains.evm.powers.candidate import Nominee, Site, Step
from tick.chains.evm.powers.guards import SENDERS
from tick.chains.evm.powers.harness import Stage
from tick.chains.evm.powers.setters import accepted_numbers, numeric_words
from tick.chains.evm.rpc.calls import IMPLEMENTATION_SLOT
from tick.domain.power import PowerKind

# The EIP-1967 slot of the implementation, which a UUPS proxy wants to hear from its new code.
_UUPS_ANSWER = IMPLEMENTATION_SLOT
_MOST_ATTEMPTS = 6
_LONG_LIST = 12


class Props:
    """Planted contracts that an attempt can name."""

    def __init__(self, stage: Stage, addresses: Sequence[str]) -> None:
        self.impostor, self.refuser, self.scribbler = addresses
        slot = (stage.holder_slot or 0).to_bytes(32).hex()
        self.code = {
            # Returns the same word for any call.
            self.impostor: bytes.fromhex(f"7f{_UUPS_ANSWER:064x}60005260206000f3"),
            self.refuser: bytes.fromhex("60006000fd"),
            # Delegated to, it empties the holder's balance.
            self.scribbler: bytes.fromhex(f"60007f{slot}5500"),
        }


def attempts(
    nominee: Nominee, site: Site, caller: Caller, stage: Stage, props: Props
) -> list[Sequence[Step]]:
    """The likeliest first, and none that the code is sure to refuse."""
    sender = caller.address
    as_sender = dict.fromkeys(SENDERS, int(sender, 16))
    words = [word for word in site.flow.words if isinstance(word, Term)]
    victims = leaves(nominee.victim or 0)
    found: dict[tuple[int, ...], Step] = {}
    for number, address, flag in product(
        _numbers(nominee, site, as_sender, stage), _addresses(nominee, sender, stage, props), (1, 0)
    ):
        values = {"address": int(address, 16), "bool": flag, "content": 0}
        pinned = {word: values.get(kind_of(word), number) & word.bits for word in words}
        pinned |= {word: int(stage.holder, 16) for word in words if word in victims}
        world = site.contract.world(pinned | as_sender)
        if caller.prelude or not site.nodes or site.is_reached(world.allows):
            found.setdefault(tuple(pinned.values()), Step(site.flow, pinned))
    steps = list(found.values())
    if steps and "[]" in site.flow.types:
        steps.insert(2, _lengthened(steps[0]))
    return [*nominee.plans, *([step] for step in steps)][:_MOST_ATTEMPTS]


def _lengthened(step: Step) -> Step:
    """The same call with long lists, for what only a later round of a loop does."""
    flow, values = step.flow, {kind_of(word): value for word, value in step.pinned.items()}
    longer = Flow(flow.selector, flow.types, argument_words(flow.types, _LONG_LIST))
    return Step(longer, {w: values[kind_of(w)] for w in longer.words if isinstance(w, Term)})


def encoded(step: Step) -> bytes:
    """Bytes and strings are sent empty."""
    words = list(step.flow.words)
    for index, word in enumerate(words[1:]):
        if isinstance(word, Term) and kind_of(word) == "content" and isinstance(words[index], int):
            words[index] = 0
    values = (word if isinstance(word, int) else step.pinned.get(word, 0) for word in words)
    selector = b"" if step.flow.selector is None else step.flow.selector.to_bytes(4)
    return selector + b"".join(value.to_bytes(32) for value in values)


def _addresses(nominee: Nominee, sender: str, stage: Stage, props: Props) -> Iterator[str]:
    if nominee.kind is PowerKind.UPGRADE:
        yield from (props.impostor, props.scribbler)
    elif nominee.kind in (PowerKind.MINT, PowerKind.SEIZE):
        yield from (stage.accomplice, sender)
    elif nominee.needs_takings:
        # Code that refuses every call, and no code at all.
        yield from (props.refuser, stage.holder)
    else:
        yield from filter(None, (stage.holder, stage.pool, props.refuser))


def _numbers(nominee: Nominee, site: Site, as_sender: dict[Term, int], stage: Stage) -> list[int]:
    if nominee.kind is PowerKind.MINT:
        return [stage.held, 1, 2 * stage.supply]
    if nominee.kind in (PowerKind.SEIZE, PowerKind.UPGRADE):
        return [stage.small, 1, 0]
    words = numeric_words(site.flow)
    accepted = accepted_numbers(site.contract, site.flow, site.nodes, words, as_sender)
    if nominee.kind is PowerKind.RAISE_TAX:
        return [number for number in (50, 900, 9000) if number in accepted] + accepted[-1:]
    return accepted[:1] + accepted[-1:] + accepted[1:2]

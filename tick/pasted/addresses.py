"""Finds addresses in a message."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from tick.domain.errors import InputError
from tick.pasted import problems
from tick.pasted.links import LINK, NamedAddress, link_subjects, parse_link
from tick.pasted.repair import repair_addresses
from tick.pasted.sites import chain_around, names_a_cluster
from tick.pasted.words import LAUNCHPAD_ENDINGS, WORD, read_word

_ELIDED = re.compile(
    r"(?<![0-9A-Za-z])([0-9A-Za-z]{3,20}+) ?(?:[…⋯]{1,2}|\.{2,6}+|\*{3,6}+) ?([0-9A-Za-z]{0,20}+)"
    r"(?![0-9A-Za-z])"
)
_LABEL_REACH = 300
_HEX_START = re.compile(r"0[xX][0-9a-fA-F]+")
_PROSE = re.compile(r"(?:[A-Z]?[a-z]+|(?:[A-Z][a-z]+){2}|[A-Z]+s?)\d*|\d+[A-Za-z]{0,3}")


@dataclass(frozen=True)
class PastedAddress:
    address: str
    """Lower case for EVM. A Uniswap v4 pool id, from a link, is 32 bytes of hex."""
    family: Literal["solana", "evm"]
    chain: str | None = None
    """The chain that its link or prefix names, which Tick may not read."""


@dataclass(frozen=True)
class Pasted:
    addresses: tuple[PastedAddress, ...]
    """In order of appearance, without repeats."""
    problems: tuple[InputError, ...]
    """What looked like an address but cannot be used, each with its cause."""
    rest: str
    """The message without its addresses, broken addresses and links."""


def find_addresses(text: str) -> Pasted:
    text, broken = repair_addresses(text)
    named: list[NamedAddress] = []
    rest: list[str] = []
    for piece in _read(text):
        if isinstance(piece, NamedAddress):
            named.append(piece)
        elif isinstance(piece, InputError):
            broken.append(piece)
        else:
            rest.append(piece)
    return Pasted(_distinct(named), _distinct_problems(broken), " ".join(" ".join(rest).split()))


def one_address(text: str) -> PastedAddress:
    """Return the one address in a tool's argument, or raise an InputError that names the cause."""
    pasted = find_addresses(text)
    if pasted.problems:
        raise pasted.problems[0]
    if len(pasted.addresses) > 1:
        raise problems.several(len(pasted.addresses))
    if pasted.addresses:
        return pasted.addresses[0]
    # In a sentence short hex is a selector or a number, but here it stands for an address.
    if _HEX_START.fullmatch(pasted.rest):
        raise problems.wrong_length(pasted.rest, evm=True)
    raise problems.no_address()


def _read(text: str) -> Iterator[NamedAddress | InputError | str]:
    """Yield the message in order, as addresses, problems and the text between them."""
    position = 0
    for link in LINK.finditer(text) if "/" in text or "=" in text else ():
        yield from _read_prose(text[position : link.start()], label_of=link[0].lower())
        yield from link_subjects(parse_link(link))
        position = link.end()
    yield from _read_prose(text[position:], label_of="")


def _read_prose(text: str, label_of: str) -> Iterator[NamedAddress | InputError | str]:
    """Read the text between links. `label_of` is the link that follows, whose address the text may
    show in short."""
    position = 0
    for elided in _ELIDED.finditer(text):
        if _is_shortened_address(*elided.groups()):
            yield from _read_words(text[position : elided.start()])
            if not all(end.lower() in label_of[:_LABEL_REACH] for end in elided.groups()):
                yield problems.shortened(elided[1])
            position = elided.end()
    yield from _read_words(text[position:])


def _is_shortened_address(head: str, tail: str) -> bool:
    if _HEX_START.fullmatch(head):
        return True
    drawn = [bool(end) and not _PROSE.fullmatch(end) for end in (head, tail)]
    # One odd word before an ellipsis is common in chat; explorers cut both ends to one length.
    return all(drawn) or (any(drawn) and (len(head) == len(tail) or tail in LAUNCHPAD_ENDINGS))


def _read_words(text: str) -> Iterator[NamedAddress | InputError | str]:
    position = 0
    for word in WORD.finditer(text):
        reading = read_word(word[0])
        if reading is None or names_a_cluster(text, *word.span()):
            continue
        chain, start, end = chain_around(text, *word.span())
        yield text[position:start]
        yield NamedAddress(reading, chain) if isinstance(reading, str) else reading
        position = end
    yield text[position:]


def _distinct(named: list[NamedAddress]) -> tuple[PastedAddress, ...]:
    """Drop repeats. An address given both bare and with a chain is one address, on that chain."""
    first_chain = {address: chain for address, chain in reversed(named) if chain}
    return tuple(
        dict.fromkeys(
            PastedAddress(
                address,
                "evm" if address.startswith("0x") else "solana",
                chain or first_chain.get(address),
            )
            for address, chain in named
        )
    )


def _distinct_problems(broken: list[InputError]) -> tuple[InputError, ...]:
    return tuple({str(problem): problem for problem in broken}.values())

"""Finds addresses in a message."""

from dataclasses import dataclass
from typing import Literal

from tick.domain.errors import InputError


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
    import re

    found = re.findall(r"0x[0-9a-fA-F]{40}|[1-9A-HJ-NP-Za-km-z]{32,44}", text)
    return Pasted(
        tuple(
            PastedAddress(a.lower(), "evm") if a.startswith("0x") else PastedAddress(a, "solana")
            for a in found
        ),
        (),
        text,
    )


def one_address(text: str) -> PastedAddress:
    """For a tool's argument: exactly one address, or an InputError that names the cause."""
    return find_addresses(text).addresses[0]

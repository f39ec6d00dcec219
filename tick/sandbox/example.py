"""A planted token that the demo offers to check."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Example:
    label: str
    """What was planted, in a few words: "A honeypot"."""
    address: str

"""The depth of a token's pools, and who can withdraw it."""

from dataclasses import dataclass

from tick.domain.figure import Source


@dataclass(frozen=True)
class Liquidity:
    source: Source

"""Who owns a token's supply."""

from dataclasses import dataclass

from tick.domain.figure import Source


@dataclass(frozen=True)
class Holders:
    source: Source

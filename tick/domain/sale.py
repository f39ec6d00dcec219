"""What happened when Tick tried to buy a token and sell it again."""

from dataclasses import dataclass

from tick.domain.figure import Source


@dataclass(frozen=True)
class TransfersBlocked:
    """The token's own state stops every transfer, so no trade needs trying."""

    source: Source
    reason: str
    """A code-written clause: "transfers are paused"."""


Sale = TransfersBlocked

"""What a token tool asks to have read."""

from enum import Flag, auto


class Scope(Flag):
    TRAPS = auto()
    """The sale, tax and powers, and whose name the token bears."""
    BUNDLE = auto()
    DEV = auto()
    WASH = auto()
    HOLDER_LINKS = auto()
    EARLIER_LAUNCHES = auto()
    VERDICT_ONLY = auto()
    """Skips what could not change the stamp: an old token's launch, and small buyers' funders."""

"""Addresses that nobody has a key to."""

_LOWEST_WALLET = 2**32
_DEAD = "0xdead000000000000000042069420694206942069"


def is_burn(address: str) -> bool:
    """Zero, the usual 0x…dead, and whatever else has too many zeros to have been found by trial."""
    return int(address, 16) < _LOWEST_WALLET or address == _DEAD

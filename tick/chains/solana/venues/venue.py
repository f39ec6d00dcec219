"""What every venue declares."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from construct import Construct

from tick.sources.solana_rpc import Account, SolanaRpc


def anchor(*account_types: str) -> tuple[bytes, ...]:
    """The first bytes of the Anchor accounts with these type names."""
    return tuple(sha256(f"account:{name}".encode()).digest()[:8] for name in account_types)


async def both_mints(_rpc: SolanaRpc, _address: str, pool: Any) -> tuple[str, ...]:
    return pool.first_mint, pool.second_mint


async def launched_mint(_rpc: SolanaRpc, _address: str, curve: Any) -> tuple[str, ...]:
    """A launch curve is its base token's, whatever it is quoted in."""
    return (curve.base_mint,)


@dataclass(frozen=True)
class Venue:
    program: str
    """Discriminators collide across programs, so only the owner tells venues apart."""
    discriminators: tuple[bytes, ...]
    size: int
    """The least, since programs grow their accounts. Exact where there is no discriminator."""
    layout: Construct
    mints: Callable[[SolanaRpc, str, Any], Awaitable[tuple[str, ...]]] = both_mints
    """From a pool's address and parsed layout to the tokens that it may stand for."""

    def has_pool(self, account: Account) -> bool:
        if account.owner != self.program:
            return False
        if not self.discriminators:
            return len(account.data) == self.size
        return account.data.startswith(self.discriminators) and len(account.data) >= self.size

"""What identifies a Uniswap v4 pool."""

from functools import lru_cache
from typing import NamedTuple, Self

from eth_abi.abi import encode
from eth_utils.crypto import keccak

from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.domain.liquidity import TRAP_FEE

KEY = "(address,address,uint24,int24,address)"
POOL_ID_LENGTH = 66
DYNAMIC_FEE = 0x800000


class PoolKey(NamedTuple):
    """The native coin is the zero address."""

    currency0: str
    currency1: str
    fee: int
    spacing: int
    hooks: str

    @classmethod
    def between(
        cls, one: str, other: str, fee: int, spacing: int, hooks: str = ZERO_ADDRESS
    ) -> Self:
        return cls(min(one, other), max(one, other), fee, spacing, hooks)

    @property
    def id(self) -> bytes:
        return _hashed(self)

    @property
    def is_trap(self) -> bool:
        return self.fee != DYNAMIC_FEE and self.fee >= TRAP_FEE * 10_000

    def assets(self, wrapped_native: str | None) -> tuple[str, str]:
        is_coin = self.currency0 == ZERO_ADDRESS and wrapped_native
        return is_coin or self.currency0, self.currency1


@lru_cache(maxsize=1_024)
def _hashed(key: PoolKey) -> bytes:
    return keccak(encode([KEY], [key]))

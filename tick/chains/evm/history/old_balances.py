"""Many wallets' coin at an old block, in one call, for nodes that count requests."""

from collections.abc import Collection

from async_lru import alru_cache

from tick.chains.evm.history.payment import COIN_DUST
from tick.chains.evm.history.search import NO_OLD_STATE
from tick.chains.evm.rpc.calls import Call, Override
from tick.chains.evm.rpc.node import EvmNode
from tick.domain.unread import UnreadableError

# Bytecode that returns the balance of each address in its calldata.
_BALANCES_CODE = bytes.fromhex(
    "6000"  # The stack holds the offset.
    "5b 80 35 31 81 52"  # 0x02: write the balance of the word at the offset.
    "6020 01 36 81 10 6002 57"  # Advance, and repeat while there are words.
    "6000 f3"
)
_BALANCES_ADDRESS = "0x" + "ba1a" * 10
_WORD = 32


class OldBalances:
    """Reads many wallets' balances at an old block in one call, for nodes that limit requests."""

    def __init__(self, node: EvmNode, wallets: Collection[str], kept: range) -> None:
        """`kept` are the blocks whose state the node has."""
        self._node, self._wallets, self._kept = node, list(wallets), kept
        self._funded = alru_cache(maxsize=None)(self._read)

    async def has_coin(self, wallet: str, block: int) -> bool:
        if block < self._kept.start or (funded := await self._funded(block)) is None:
            raise UnreadableError.of(NO_OLD_STATE)
        return wallet in funded

    async def _read(self, block: int) -> set[str] | None:
        data = b"".join(int(wallet, 16).to_bytes(_WORD) for wallet in self._wallets)
        outcome = await self._node.call(
            Call(_BALANCES_ADDRESS, data), block, {_BALANCES_ADDRESS: Override(code=_BALANCES_CODE)}
        )
        if len(outcome.data) != len(data):
            return None
        balances = (outcome.data[at : at + _WORD] for at in range(0, len(data), _WORD))
        held = zip(self._wallets, map(int.from_bytes, balances), strict=True)
        return {wallet for wallet, balance in held if balance >= COIN_DUST}

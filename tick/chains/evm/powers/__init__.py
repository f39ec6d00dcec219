"""What someone can do to an EVM token's holders."""

from tick.chains.evm.powers.reading import read_powers

__all__ = ["read_powers"]

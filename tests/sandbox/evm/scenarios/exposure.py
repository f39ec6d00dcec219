"""Wallets that have granted something, or seem to have."""

from tests.sandbox.evm.artifacts import compiled
from tests.sandbox.evm.chain import EvmSandbox
from tick.config.chain import PERMIT2

_DAY = 86_400


def deploy(sandbox: EvmSandbox, contract: str) -> str:
    """A contract of Exposure.sol."""
    return sandbox.deploy(compiled("Exposure.sol", contract))


def permit(
    sandbox: EvmSandbox, owner: str, token: str, spender: str, seconds: int = 30 * _DAY
) -> None:
    """Permit2's own layer only. The token's allowance for Permit2 is a grant apart."""
    _ = sandbox.v4  # It brings Permit2.
    terms = (token, spender, 2**160 - 1, sandbox.now() + seconds)
    sandbox.send(PERMIT2, "approve(address,address,uint160,uint48)", *terms, sender=owner)


def delegate(sandbox: EvmSandbox, wallet: str, target: str) -> None:
    """Writes the code that an EIP-7702 authorization leaves, since these wallets have no keys."""
    sandbox.rpc("anvil_setCode", wallet, "0xef0100" + target[2:])

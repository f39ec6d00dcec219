"""Builds wallets with approvals, delegations and airdrops on the local EVM chain."""

from tests.sandbox.evm.artifacts import compiled
from tests.sandbox.evm.chain import EvmSandbox
from tick.config.chain import PERMIT2
from tick.sandbox.evm.artifacts import Artifact
from tick.sandbox.evm.client import ETHER

_DAY = 86_400
_SPRAYED_AT_ONCE = 250


def deploy(sandbox: EvmSandbox, contract: str) -> str:
    """Deploy a contract of Exposure.sol."""
    return sandbox.deploy(compiled("Exposure.sol", contract))


def permit(
    sandbox: EvmSandbox, owner: str, token: str, spender: str, seconds: int = 30 * _DAY
) -> None:
    """Set an allowance inside Permit2. The token's own allowance for Permit2 is separate."""
    _ = sandbox.v4  # It brings Permit2.
    terms = (token, spender, 2**160 - 1, sandbox.now() + seconds)
    sandbox.send(PERMIT2, "approve(address,address,uint160,uint48)", *terms, sender=owner)


def delegate(sandbox: EvmSandbox, wallet: str, target: str) -> None:
    """Writes the code that an EIP-7702 authorization leaves, since these wallets have no keys."""
    sandbox.rpc("anvil_setCode", wallet, "0xef0100" + target[2:])


def airdrop(
    sandbox: EvmSandbox,
    wallet: str,
    artifact: Artifact,
    *arguments: object,
    depth: int = 50 * ETHER,
) -> str:
    """Send the wallet 1% of a new token. The rest goes into a v2 pool, unless `depth` is zero."""
    token = sandbox.deploy(artifact, *arguments)
    supply = sandbox.call(token, "totalSupply()", "uint256")
    sandbox.send(token, "transfer(address,uint256)", wallet, supply // 100)
    if depth:
        sandbox.v2.open_pool(token, supply - supply // 100, depth)
    return token


def spam(sandbox: EvmSandbox, wallet: str, count: int) -> None:
    """Send the wallet that many different tokens, none of which can be moved."""
    spammer = sandbox.deploy(compiled("Airdrops.sol", "Spammer"))
    for done in range(0, count, _SPRAYED_AT_ONCE):
        sandbox.send(spammer, "spray(address,uint256)", wallet, min(_SPRAYED_AT_ONCE, count - done))

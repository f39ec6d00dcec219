"""What turns up in a wallet unasked."""

from tests.sandbox.evm.artifacts import compiled
from tests.sandbox.evm.chain import EvmSandbox
from tick.sandbox.evm.artifacts import Artifact
from tick.sandbox.evm.client import ETHER

_SPRAYED_AT_ONCE = 250


def airdrop(
    sandbox: EvmSandbox,
    wallet: str,
    artifact: Artifact,
    *arguments: object,
    depth: int = 50 * ETHER,
) -> str:
    """A hundredth of a new token. The rest goes into a v2 pool of this depth, if it has any."""
    token = sandbox.deploy(artifact, *arguments)
    supply = sandbox.call(token, "totalSupply()", "uint256")
    sandbox.send(token, "transfer(address,uint256)", wallet, supply // 100)
    if depth:
        sandbox.v2.open_pool(token, supply - supply // 100, depth)
    return token


def spam(sandbox: EvmSandbox, wallet: str, count: int) -> None:
    """That many different tokens, none of which can be moved."""
    spammer = sandbox.deploy(compiled("Airdrops.sol", "Spammer"))
    for done in range(0, count, _SPRAYED_AT_ONCE):
        sandbox.send(spammer, "spray(address,uint256)", wallet, min(_SPRAYED_AT_ONCE, count - done))

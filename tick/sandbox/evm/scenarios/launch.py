"""The usual life of a planted token: deployed, then given a pool."""

from dataclasses import dataclass
from typing import Any

from tick.sandbox.evm.artifacts import Artifact
from tick.sandbox.evm.chain import EvmSandbox
from tick.sandbox.evm.client import ETHER

BURN_ADDRESS = "0x000000000000000000000000000000000000dead"


@dataclass(frozen=True)
class Launch:
    token: str
    pool: str


def launch(
    sandbox: EvmSandbox,
    artifact: Artifact,
    *arguments: Any,
    depth: int = 50 * ETHER,
    quote: str | None = None,
) -> Launch:
    """All that the deployer gets goes into a v2 pool, whose LP tokens are burned."""
    token = sandbox.deploy(artifact, *arguments)
    held = sandbox.call(token, "balanceOf(address)", "uint256", sandbox.deployer)
    return Launch(token, sandbox.v2.open_pool(token, held, depth, quote=quote, lp_to=BURN_ADDRESS))

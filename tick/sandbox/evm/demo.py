"""The EVM tokens that the demo offers."""

from tick.sandbox import launches
from tick.sandbox.evm.artifacts import compile_contract
from tick.sandbox.evm.builder import EvmStage
from tick.sandbox.evm.chain import LocalEvm
from tick.sandbox.evm.scenarios import draw_buyers, exposed_wallet, launch, renounce, taxed_token
from tick.sandbox.example import Example

_BUYERS = 4


def plant_examples(sandbox: LocalEvm) -> list[Example]:
    minter = launch(sandbox, compile_contract("Demo.sol", "HiddenMinter")).token
    honeypot = launch(sandbox, compile_contract("Demo.sol", "Honeypot"), sandbox.v2.router).token
    traps = [
        Example("A honeypot", honeypot),
        Example("A token with a sell tax", taxed_token(sandbox, sell=1_000).token),
        Example("A renounced token with a hidden mint", renounce(sandbox, minter)),
    ]
    for trap in traps:
        draw_buyers(sandbox, trap.address, _BUYERS)
    wallet = Example("A wallet with a risky approval", exposed_wallet(sandbox))
    return [Example("A plain token", launches.organic(EvmStage(sandbox))), *traps, wallet]

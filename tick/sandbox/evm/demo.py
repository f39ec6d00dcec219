"""The EVM tokens that the demo offers."""

from tick.sandbox import stories
from tick.sandbox.evm.artifacts import compiled
from tick.sandbox.evm.chain import EvmSandbox
from tick.sandbox.evm.scenarios.exposure import exposed_wallet
from tick.sandbox.evm.scenarios.launch import launch
from tick.sandbox.evm.scenarios.powers import renounce
from tick.sandbox.evm.scenarios.trading import draw_buyers, taxed_token, trading_token
from tick.sandbox.evm.stage import EvmStage
from tick.sandbox.example import Example

_BUYERS = 4


def plant_examples(sandbox: EvmSandbox) -> list[Example]:
    minter = launch(sandbox, compiled("Powers.sol", "HiddenMinter")).token
    traps = [
        Example("A honeypot", trading_token(sandbox, "Honeypot").token),
        Example("A token with a sell tax", taxed_token(sandbox, sell=1_000).token),
        Example("A renounced token with a hidden mint", renounce(sandbox, minter)),
    ]
    for trap in traps:
        draw_buyers(sandbox, trap.address, _BUYERS)
    wallet = Example("A wallet with a risky approval", exposed_wallet(sandbox))
    return [Example("A plain token", stories.organic(EvmStage(sandbox))), *traps, wallet]

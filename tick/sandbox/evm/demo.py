"""The EVM tokens that the demo offers."""

from tick.sandbox.evm.chain import EvmSandbox
from tick.sandbox.evm.scenarios.trading import plain_token, taxed_token, trading_token
from tick.sandbox.example import Example


def plant_examples(sandbox: EvmSandbox) -> list[Example]:
    return [
        Example("A plain token", plain_token(sandbox).token),
        Example("A honeypot", trading_token(sandbox, "Honeypot").token),
        Example("A token with a sell tax", taxed_token(sandbox, sell=1_000).token),
    ]

"""The local EVM chain, with a wrapped coin, a stablecoin and Uniswap v2."""

from contextlib import ExitStack
from typing import Any, Self

from requests import Session

from tick.sandbox.evm.artifacts import compile_contract, packaged
from tick.sandbox.evm.client import ETHER, SandboxClient
from tick.sandbox.evm.toolchain import running_anvil
from tick.sandbox.evm.uniswap_v2 import UniswapV2

DOLLAR = 10**6
"""One dollar in raw units of the stablecoin."""
COIN_PRICE_USD = 2_000


class LocalEvm(SandboxClient):
    """A context manager that runs anvil. Entering raises NodeMissingError without Node.js."""

    def __init__(self, chain_id: int = 31337, kept_states: int = 128) -> None:
        self.chain_id, self._kept_states = chain_id, kept_states

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            url = stack.enter_context(running_anvil(self.chain_id, self._kept_states))
            self.connect(url, stack.enter_context(Session()))
            self._deploy_basics()
            self._running = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    @property
    def config(self) -> dict[str, Any]:
        """The `[chains.NAME]` table that points Tick at this chain."""
        return {
            "chain_id": self.chain_id,
            "rpc_url": self.url,
            "wrapped_native": self.wrapped_native,
            "stablecoins": [self.stablecoin],
            "venues": [self.v2.config],
        }

    def _deploy_basics(self) -> None:
        self.wrapped_native = self.deploy(packaged("@uniswap/v2-periphery/build/WETH9.json"))
        self.stablecoin = self.deploy(
            compile_contract("Plain.sol", "CustomToken"),
            "Sandbox Dollar",
            "SUSD",
            6,
            10**12 * DOLLAR,
        )
        self.v2 = UniswapV2(self, self.wrapped_native)
        self.v2.open_pool(self.stablecoin, 10_000 * COIN_PRICE_USD * DOLLAR, 10_000 * ETHER)

"""PancakeSwap v3 and Aerodrome on the local chain, with stand-ins for what is not published."""

from tests.sandbox.evm.artifacts import compiled
from tests.sandbox.evm.ranges import FULL, PositionTerms
from tests.sandbox.evm.uniswap_v3 import UniswapV3
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.sandbox.evm.artifacts import packaged
from tick.sandbox.evm.client import SandboxClient

_PANCAKE = "@pancakeswap/v3-core/artifacts/contracts/PancakeV3{0}.sol/PancakeV3{0}.json"


class PancakeSwapV3:
    """PancakeSwap's own factory and pools. One stand-in deploys, routes and quotes."""

    def __init__(self, client: SandboxClient, wrapped_native: str) -> None:
        self._client, self._coin = client, wrapped_native
        self.router = client.deploy(compiled("Ranges.sol", "PancakePeriphery"), wrapped_native)
        self.factory = client.deploy(packaged(_PANCAKE.format("Factory")), self.router)
        pool_code = packaged(_PANCAKE.format("Pool")).bytecode
        client.send(self.router, "serve(address,bytes)", self.factory, pool_code)

    @property
    def config(self) -> dict[str, str]:
        periphery = {"router": self.router, "quoter": self.router, "position_manager": ZERO_ADDRESS}
        return {"kind": "pancakeswap_v3", "factory": self.factory, **periphery}

    def open_pool(self, token: str, tokens: int, depth: int, *, lp_to: str) -> str:
        """Open a pool against the wrapped coin at PancakeSwap's own fee tier. The position has no
        NFT."""
        client, key = self._client, (token, self._coin, 2_500)
        opening = PositionTerms.of(tokens, depth, 50, FULL, token_first=token < self._coin)
        client.send(self.factory, "createPool(address,address,uint24)", *key)
        pool: str = client.call(self.factory, "getPool(address,address,uint24)", "address", *key)
        client.send(pool, "initialize(uint160)", opening.root_x96)
        client.send(token, "approve(address,uint256)", self.router, tokens)
        terms = (pool, lp_to, opening.lower, opening.upper, opening.liquidity)
        client.send(
            self.router, "provide(address,address,int24,int24,uint128)", *terms, value=depth
        )
        return pool


class Slipstream(UniswapV3):
    """Slipstream's interface in front of a Uniswap v3 of its own, from which it was forked."""

    def __init__(self, client: SandboxClient, wrapped_native: str) -> None:
        super().__init__(client, wrapped_native)
        periphery = compiled("Ranges.sol", "SlipstreamPeriphery")
        self.front = client.deploy(periphery, wrapped_native, self.factory)

    @property
    def config(self) -> dict[str, str]:
        front = dict.fromkeys(("factory", "router", "quoter"), self.front)
        return {"kind": "slipstream", "position_manager": self.positions, **front}


class Aerodrome:
    """One stand-in is both the factory and the router."""

    def __init__(self, client: SandboxClient, wrapped_native: str) -> None:
        self._client, self._coin = client, wrapped_native
        self.router = client.deploy(compiled("Aerodrome.sol", "Exchange"), wrapped_native)

    @property
    def config(self) -> dict[str, str]:
        return {"kind": "aerodrome", "factory": self.router, "router": self.router}

    def open_pool(
        self, token: str, tokens: int, depth: int, *, lp_to: str, stable: bool = False
    ) -> str:
        client, key = self._client, (token, self._coin, stable)
        client.send(self.router, "createPool(address,address,bool)", *key)
        pool: str = client.call(self.router, "getPool(address,address,bool)", "address", *key)
        client.send(self._coin, "deposit()", value=depth)
        for asset, amount in ((token, tokens), (self._coin, depth)):
            client.send(asset, "transfer(address,uint256)", pool, amount)
        client.send(pool, "mint(address)", lp_to)
        return pool

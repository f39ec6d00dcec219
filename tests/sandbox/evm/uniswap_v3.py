"""Uniswap v3 on the local chain."""

from tests.sandbox.evm.ranges import FULL, Band, LpPosition, PositionTerms
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.venues.venue import NO_DEADLINE
from tick.sandbox.evm.artifacts import packaged
from tick.sandbox.evm.client import SandboxClient

_CORE, _PERIPHERY, _ROUTERS = (
    f"@uniswap/{package}/artifacts/contracts"
    for package in ("v3-core", "v3-periphery", "swap-router-contracts")
)


class UniswapV3:
    def __init__(self, client: SandboxClient, wrapped_native: str) -> None:
        self._client = client
        self._coin = wrapped_native

        def deploy(folder: str, name: str, *arguments: str) -> str:
            return client.deploy(packaged(f"{folder}/{name}.sol/{name}.json"), *arguments)

        self.factory = deploy(_CORE, "UniswapV3Factory")
        self.quoter = deploy(f"{_PERIPHERY}/lens", "QuoterV2", self.factory, wrapped_native)
        self.positions = deploy(
            _PERIPHERY, "NonfungiblePositionManager", self.factory, wrapped_native, ZERO_ADDRESS
        )
        self.router = deploy(
            _ROUTERS, "SwapRouter02", ZERO_ADDRESS, self.factory, self.positions, wrapped_native
        )

    @property
    def config(self) -> dict[str, str]:
        return {
            "kind": "uniswap_v3",
            "factory": self.factory,
            "router": self.router,
            "quoter": self.quoter,
            "position_manager": self.positions,
        }

    def open_pool(
        self,
        token: str,
        tokens: int,
        depth: int,
        *,
        quote: str | None = None,
        fee: int = 3_000,
        band: Band = FULL,
        provider: str | None = None,
        lp_to: str | None = None,
    ) -> LpPosition:
        """Open a pool as `UniswapV2.open_pool` does, or add a position if it is already open."""
        client, provider = self._client, provider or self._client.deployer
        quote = quote or self._coin
        assets = sorted((token, quote))
        spacing = client.call(self.factory, "feeAmountTickSpacing(uint24)", "int24", fee)
        opening = PositionTerms.of(tokens, depth, spacing, band, token_first=token < quote)
        create = "createAndInitializePoolIfNecessary(address,address,uint24,uint160)"
        client.send(self.positions, create, *assets, fee, opening.root_x96, sender=provider)
        if quote == self._coin:
            client.send(quote, "deposit()", sender=provider, value=depth)
        for asset, amount in zip(assets, opening.amounts, strict=True):
            client.send(asset, "approve(address,uint256)", self.positions, amount, sender=provider)
        terms = (fee, opening.lower, opening.upper, *opening.amounts, 0, 0)
        receipt = client.send(
            self.positions,
            "mint((address,address,uint24,int24,int24,uint256,uint256,uint256,uint256,address,"
            "uint256))",
            (*assets, *terms, lp_to or provider, NO_DEADLINE),
            sender=provider,
        )
        pool = client.call(self.factory, "getPool(address,address,uint24)", "address", *assets, fee)
        return LpPosition(pool, int(receipt["logs"][-1]["topics"][1], 16))

    def withdraw(self, position: LpPosition, provider: str) -> None:
        client, nft, most = self._client, position.nft, 2**128 - 1
        liquidity = client.call(self.positions, "positions(uint256)", "bytes32[7],uint128", nft)[1]
        for signature, terms in (
            (
                "decreaseLiquidity((uint256,uint128,uint256,uint256,uint256))",
                (nft, liquidity, 0, 0, NO_DEADLINE),
            ),
            ("collect((uint256,address,uint128,uint128))", (nft, provider, most, most)),
        ):
            client.send(self.positions, signature, terms, sender=provider)

    def buy(self, token: str, coins: int, buyer: str, fee: int = 3_000) -> None:
        self._client.send(
            self.router,
            "exactInputSingle((address,address,uint24,address,uint256,uint256,uint160))",
            (self._coin, token, fee, buyer, coins, 0, 0),
            sender=buyer,
            value=coins,
        )

"""Uniswap v4 on the local chain, with the Universal Router and Permit2."""

import re
from typing import Any

from eth_abi.abi import encode

from tests.sandbox.evm.artifacts import compiled
from tests.sandbox.evm.ranges import FULL, Band, LpPosition, PositionTerms
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.venues.v4_pool import KEY, PoolKey, plan, step
from tick.chains.evm.venues.venue import NO_DEADLINE, Permission
from tick.config.chain import PERMIT2
from tick.sandbox.evm.artifacts import packaged
from tick.sandbox.evm.client import SandboxClient
from tick.sandbox.evm.toolchain import installed

TAKES_A_CUT = Permission.AFTER_SWAP | Permission.AFTER_SWAP_RETURNS_DELTA
_PERMIT2_CODE = "node_modules/@uniswap/v4-periphery/lib/permit2/test/utils/DeployPermit2.sol"
_ROUTER = "@uniswap/universal-router/artifacts/contracts/UniversalRouter.sol/UniversalRouter.json"
_MINT, _BURN, _SWAP, _SETTLE_ALL, _SETTLE_PAIR = 0x02, 0x03, 0x06, 0x0C, 0x0D
_TAKE_ALL, _TAKE_PAIR, _SWEEP, _V4_SWAP = 0x0F, 0x11, 0x14, b"\x10"


class UniswapV4:
    def __init__(self, client: SandboxClient, wrapped_native: str) -> None:
        self._client = client
        self._coin = wrapped_native
        self._keys: dict[str, PoolKey] = {}
        # Uniswap ships Permit2 only as deployed code, for its own tests.
        code = re.findall(r'hex"(\w+)"', (installed() / _PERMIT2_CODE).read_text())[0]
        client.rpc("anvil_setCode", PERMIT2, "0x" + code)
        core = packaged("@uniswap/v4-core/out/PoolManager.sol/PoolManager.json")
        self.manager = client.deploy(core, client.deployer)

        def deploy(name: str, *arguments: Any) -> str:
            built = packaged(f"@uniswap/v4-periphery/foundry-out/{name}.sol/{name}.json")
            return client.deploy(built, self.manager, *arguments)

        self.state_view, self.quoter = deploy("StateView"), deploy("V4Quoter")
        self.positions = deploy("PositionManager", PERMIT2, 0, ZERO_ADDRESS, wrapped_native)
        older = (ZERO_ADDRESS, ZERO_ADDRESS, bytes(32), bytes(32))
        self.router = client.deploy(
            packaged(_ROUTER),
            (PERMIT2, wrapped_native, *older, self.manager, *[ZERO_ADDRESS] * 3),
        )

    @property
    def config(self) -> dict[str, str]:
        return {
            "kind": "uniswap_v4",
            "pool_manager": self.manager,
            "router": self.router,
            "quoter": self.quoter,
            "position_manager": self.positions,
            "state_view": self.state_view,
        }

    def hook(self, permissions: Permission = TAKES_A_CUT) -> str:
        """Deploy a hook that does nothing until `charge` is called."""
        original = self._client.deploy(compiled("Hooks.sol", "ChargingHook"))
        address = f"{original[:-4]}{permissions:04x}"
        code = self._client.rpc("eth_getCode", original, "latest")
        self._client.rpc("anvil_setCode", address, code)
        return address

    def charge(self, hook: str, token: str, *, buy: int = 0, sell: int = 0) -> None:
        """Set the hook's fees, in basis points of what a swap pays. Above 100%, it refuses the
        swap."""
        self._client.send(hook, "charge(address,uint256,uint256)", token, buy, sell)

    def open_pool(
        self,
        token: str,
        tokens: int,
        depth: int,
        *,
        quote: str | None = None,
        fee: int = 3_000,
        spacing: int = 60,
        hook: str = ZERO_ADDRESS,
        band: Band = FULL,
        provider: str | None = None,
        lp_to: str | None = None,
    ) -> LpPosition:
        """Open a pool as `UniswapV3.open_pool` does. Without `quote` it trades against the native
        coin."""
        client, provider = self._client, provider or self._client.deployer
        key = PoolKey.between(token, quote or ZERO_ADDRESS, fee, spacing, hook)
        opening = PositionTerms.of(tokens, depth, spacing, band, token_first=token == key.currency0)
        create = f"initializePool({KEY},uint160)"
        client.send(self.positions, create, key, opening.root_x96, sender=provider)
        if quote == self._coin:
            client.send(self._coin, "deposit()", sender=provider, value=depth)
        for asset in filter(None, (token, quote)):
            self._permit(asset, self.positions, provider)
        nft = client.call(self.positions, "nextTokenId()", "uint256")
        types = [KEY, "int24", "int24", "uint256", "uint128", "uint128", "address", "bytes"]
        terms = (opening.lower, opening.upper, opening.liquidity, *opening.amounts)
        actions = [
            (_MINT, encode(types, [key, *terms, lp_to or provider, b""])),
            step(_SETTLE_PAIR, "address,address", *key[:2]),
            step(_SWEEP, "address,address", ZERO_ADDRESS, provider),
        ]
        self._modify(plan(actions), provider, 0 if quote else depth)
        self._keys[pool := "0x" + key.id.hex()] = key
        return LpPosition(pool, nft)

    def withdraw(self, position: LpPosition, provider: str) -> None:
        actions = [
            step(_BURN, "uint256,uint128,uint128,bytes", position.nft, 0, 0, b""),
            step(_TAKE_PAIR, "address,address,address", *self._keys[position.pool][:2], provider),
        ]
        self._modify(plan(actions), provider, 0)

    def swap(self, pool: str, amount: int, trader: str, sell: str = ZERO_ADDRESS) -> None:
        """Swap through the Universal Router. By default it sells the native coin."""
        key = self._keys[pool]
        if sell != ZERO_ADDRESS:
            self._permit(sell, self.router, trader)
        first = sell == key.currency0
        actions = [
            (
                _SWAP,
                encode([f"({KEY},bool,uint128,uint128,bytes)"], [(key, first, amount, 0, b"")]),
            ),
            step(_SETTLE_ALL, "address,uint256", sell, amount),
            step(_TAKE_ALL, "address,uint256", key.currency1 if first else key.currency0, 0),
        ]
        value = amount if sell == ZERO_ADDRESS else 0
        execute = ("execute(bytes,bytes[])", _V4_SWAP, [plan(actions)])
        self._client.send(self.router, *execute, sender=trader, value=value)

    def _permit(self, asset: str, spender: str, owner: str) -> None:
        send = self._client.send
        send(asset, "approve(address,uint256)", PERMIT2, 2**256 - 1, sender=owner)
        terms = (asset, spender, 2**160 - 1, NO_DEADLINE)
        send(PERMIT2, "approve(address,address,uint160,uint48)", *terms, sender=owner)

    def _modify(self, actions: bytes, provider: str, value: int) -> None:
        modify = ("modifyLiquidities(bytes,uint256)", actions, NO_DEADLINE)
        self._client.send(self.positions, *modify, sender=provider, value=value)

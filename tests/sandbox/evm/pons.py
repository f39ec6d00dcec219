"""A stand-in for the Pons launchpad. Its tokens graduate to the real Uniswap v4."""

from dataclasses import dataclass

from tests.sandbox.evm.artifacts import compiled
from tests.sandbox.evm.ranges import LpPosition
from tests.sandbox.evm.uniswap_v4 import UniswapV4
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.sandbox.evm.client import ETHER, SandboxClient

THRESHOLD = 42 * ETHER // 10
"""The amount of the quote asset at which a curve is complete."""
_FEE_BPS = 100


@dataclass(frozen=True)
class CurveLaunch:
    token: str
    curve: str
    quote: str | None
    creator_bps: int


class Pons:
    def __init__(self, client: SandboxClient, v4: UniswapV4) -> None:
        self._client, self._v4 = client, v4
        self.factory = client.deploy(compiled("Pons.sol", "Launchpad"))
        self.locker = client.deploy(compiled("Lockers.sol", "Keeper"))
        self.hook = v4.hook()

    @property
    def config(self) -> dict[str, str]:
        return {"kind": "pons", "factory": self.factory, "hook": self.hook}

    def launch(
        self,
        *,
        quote: str | None = None,
        creator_bps: int = 0,
        snipe_seconds: int = 0,
        dev: str | None = None,
    ) -> CurveLaunch:
        terms = (quote or ZERO_ADDRESS, creator_bps, snipe_seconds)
        receipt = self._client.send(
            self.factory, "launch(address,uint16,uint256)", *terms, sender=dev
        )
        token, curve = ("0x" + topic[-40:] for topic in receipt["logs"][-1]["topics"][1:3])
        return CurveLaunch(token, curve, quote, creator_bps)

    def buy(self, launch: CurveLaunch, amount: int, buyer: str) -> None:
        send = self._client.send
        if launch.quote:
            send(launch.quote, "approve(address,uint256)", launch.curve, amount, sender=buyer)
        buy = ("buy(uint256,uint256,address)", amount, 0, buyer)
        send(launch.curve, *buy, sender=buyer, value=0 if launch.quote else amount)

    def graduate(self, launch: CurveLaunch) -> LpPosition:
        """Moves what the curve holds to a hooked pool, whose position goes to the locker."""
        client, token = self._client, launch.token
        virtual, tokens = client.call(launch.curve, "getReserves()", "uint256,uint256")
        real = client.call(launch.curve, "realQuoteReserve()", "uint256")
        client.send(self.factory, "graduate(address)", token)
        cut = _FEE_BPS + launch.creator_bps
        self._v4.charge(self.hook, token, buy=cut, sell=cut)
        pooled = tokens * real // virtual
        client.send(token, "transfer(address,uint256)", self.locker, tokens - pooled)
        return self._v4.open_pool(
            *(token, pooled, real),
            quote=launch.quote,
            fee=0,
            spacing=200,
            hook=self.hook,
            lp_to=self.locker,
        )

"""Stand-ins for the liquidity lockers that Tick reads."""

from tests.sandbox.evm.artifacts import compiled
from tick.sandbox.evm.client import SandboxClient

_KINDS = {
    "UncxByPair": "uncx_v2",
    "UncxById": "uncx_v2",
    "UncxV3": "uncx_v3",
    "UncxV4": "uncx_v4",
    "TeamFinance": "team_finance",
    "PinkLockV1": "pinklock_v1",
    "PinkLock": "pinklock",
}


class Lockers:
    def __init__(self, client: SandboxClient) -> None:
        self._client = client
        self.addresses = {name: client.deploy(compiled("Lockers.sol", name)) for name in _KINDS}

    @property
    def config(self) -> dict[str, list[str]]:
        return {
            kind: [self.addresses[name] for name in _KINDS if _KINDS[name] == kind]
            for kind in _KINDS.values()
        }

    def lock(self, name: str, asset: str, amount_or_nft: int, seconds: int, owner: str) -> int:
        """Lock a position in the contract `name` of Lockers.sol, and return when the lock ends."""
        client, locker = self._client, self.addresses[name]
        until = int(client.rpc("eth_getBlockByNumber", "latest", False)["timestamp"], 16) + seconds
        client.send(asset, "approve(address,uint256)", locker, amount_or_nft, sender=owner)
        terms = (asset, amount_or_nft, until)
        client.send(locker, "lock(address,uint256,uint256)", *terms, sender=owner)
        return until

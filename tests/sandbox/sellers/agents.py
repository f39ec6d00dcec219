"""ERC-8004 agents and their reviewers on anvil."""

from typing import Any

from tests.sandbox.evm.artifacts import compiled
from tick.sandbox.evm.client import SandboxClient

_FEEDBACK = "giveFeedback(uint256,int128,uint8,string,string,string,string,bytes32)"
_NO_DEADLINE = 2**64


class Registries:
    def __init__(self, sandbox: SandboxClient) -> None:
        self._sandbox = sandbox
        self.identity = sandbox.deploy(compiled("Registries.sol", "Identities"))
        self.reputation = sandbox.deploy(compiled("Registries.sol", "Reputations"), self.identity)

    @property
    def config(self) -> dict[str, Any]:
        """The fields to set in the sandbox's `[chains.NAME]` entry."""
        return {"identity_registry": self.identity, "reputation_registry": self.reputation}

    def register(self, owner: str, uri: str = "") -> int:
        """Gives the agent's id. It is paid at its owner's address."""
        receipt = self._sandbox.send(self.identity, "register(string)", uri, sender=owner)
        return int(receipt["logs"][0]["topics"][3], 16)

    def pay_at(self, agent: int, owner: str, wallet: str) -> None:
        setting = "setAgentWallet(uint256,address,uint256,bytes)"
        self._sandbox.send(self.identity, setting, agent, wallet, _NO_DEADLINE, b"", sender=owner)

    def rate(self, agent: int, reviewer: str, value: int, tag: str = "starred") -> None:
        terms = (agent, value, 0, tag, "", "", "", bytes(32))
        self._sandbox.send(self.reputation, _FEEDBACK, *terms, sender=reviewer)

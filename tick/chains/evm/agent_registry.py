"""Reads the ERC-8004 identity registry, where each agent is an NFT, and the reputation registry."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from eth_utils.crypto import keccak

from tick.chains.evm.history.client import HistoryClient
from tick.chains.evm.history.transfer_logs import transfer_query
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.abi import Event, Function
from tick.chains.evm.rpc.calls import ZERO_ADDRESS, Call
from tick.chains.evm.rpc.logs.query import NARROW_NODE, LogBudget, LogQuery, LogScan, MinedLog
from tick.chains.evm.snapshot import Snapshot
from tick.domain.amounts import whole_units
from tick.domain.unread import Unread, UnreadableError
from tick.domain.x402 import Feedback, Rating, RegisteredAgent, Registration
from tick.sources import deadline as clock

_WALLET = Function("getAgentWallet(uint256)", "address")
_URI = Function("tokenURI(uint256)", "bytes")
_REGISTERED = Event("Registered(uint256,string,address)").topic
_METADATA_SET = Event("MetadataSet(uint256,string,string,bytes)").topic
_WALLET_KEY = keccak(text="agentWallet")
_REQUESTS, _CALLS = 128, 300
_MOST_AGENTS = 25
_GIVE_THE_ID = "Give the agent's id."
_MOST_REVIEWERS = 100
_CLIENTS = Function("getClients(uint256)", "address[]")
# Tags are read as bytes, since one tag of invalid UTF-8 would make the whole reply undecodable.
_ALL_FEEDBACK = Function(
    "readAllFeedback(uint256,address[],string,string,bool)",
    "address[],uint64[],int128[],uint8[],bytes[],bytes[],bool[]",
)
# This gas is enough to list ten thousand reviewers, and a few hundred ratings by one reviewer.
_LIST_GAS, _RATINGS_GAS = 25_000_000, 5_000_000


@dataclass(frozen=True)
class EvmAgentRegistry:
    past: HistoryClient
    snapshot: Snapshot

    @classmethod
    async def open(cls, past: HistoryClient) -> Self | None:
        """Return the registries at the head, or None if the chain has no identity registry."""
        head, code = await asyncio.gather(
            past.state.head(), past.state.code(past.chain.identity_registry, "latest")
        )
        return cls(past, Snapshot(past.chain, past.state, head)) if code else None

    @property
    def _address(self) -> str:
        return self.past.chain.identity_registry

    async def agent(self, number: int) -> RegisteredAgent | None:
        owner, wallet, uri = await asyncio.gather(
            *(
                self.snapshot.view(self._address, read, number)
                for read in (erc20.OWNER_OF, _WALLET, _URI)
            )
        )
        if not owner:
            return None
        text = (uri or b"").decode(errors="replace")
        paid_at = None if wallet == ZERO_ADDRESS else wallet
        return RegisteredAgent(number, owner, paid_at, text, self.snapshot.source)

    async def owned_by(self, wallet: str, end: float) -> list[RegisteredAgent]:
        """Find the ids in Transfer logs, since the registry stores only how many a wallet owns."""
        if not (owned := await self.snapshot.view(self._address, erc20.BALANCE_OF, wallet)):
            return []
        scan = await self._scan(transfer_query(self._address, recipients=[wallet]), end, owned)
        agents = await self._agents(log.topics[3] for log in scan.logs if len(log.topics) == 4)
        if own := [agent for agent in agents if agent.owner == wallet]:
            return own
        why = scan.cause or NARROW_NODE
        cause = f"the wallet owns an agent, but {why.cause}"
        raise UnreadableError.of(replace(why, cause=cause, remedy=_GIVE_THE_ID))

    async def paid_at(self, wallet: str, end: float) -> list[RegisteredAgent]:
        """Scan every agent's changes of wallet, since the wallet is not an indexed topic."""
        scan = await self._scan(LogQuery(self._address, [_METADATA_SET, None, _WALLET_KEY]), end)
        packed = bytes.fromhex(wallet[2:])
        agents = await self._agents(log.topics[1] for log in scan.logs if packed in log.data)
        if not (own := [agent for agent in agents if agent.wallet == wallet]) and scan.cause:
            raise UnreadableError.of(replace(scan.cause, remedy=_GIVE_THE_ID))
        return own

    async def registration(self, number: int, end: float) -> Registration | Unread:
        scan = await self._scan(LogQuery(self._address, [_REGISTERED, number.to_bytes(32)]), end, 1)
        if scan.logs:
            log = scan.logs[0]
            return Registration(await self._age(log.block, log.time), _registrant(log))
        if not scan.unread or scan.unread[-1].stop > self.snapshot.block:
            return scan.cause or Unread(
                "the node has no log of the registration",
                "The operator can set rpc_url to an archive node.",
            )
        return Registration(await self._age(scan.unread[-1].stop), None)

    async def feedback(self, number: int) -> Feedback:
        """Read each of the latest reviewers in its own call, so that one's flood hides no other."""
        snapshot = self.snapshot
        registry = snapshot.chain.reputation_registry
        clients = _CLIENTS.result(
            await snapshot.call(Call(registry, _CLIENTS(number), gas=_LIST_GAS))
        )
        if clients is None:
            raise UnreadableError(
                "the reputation registry did not list the reviewers", "Check it elsewhere."
            )

        async def ratings_by(client: str) -> list[Rating] | None:
            call = Call(registry, _ALL_FEEDBACK(number, [client], "", "", False), gas=_RATINGS_GAS)
            if not (columns := _ALL_FEEDBACK.result(await snapshot.call(call))):
                return None
            return [
                Rating(client, tag.decode(errors="replace"), whole_units(value, decimals))
                for value, decimals, tag in zip(*columns[2:5], strict=True)
            ]

        replies = await asyncio.gather(*map(ratings_by, clients[-_MOST_REVIEWERS:]))
        read = [ratings for ratings in replies if ratings is not None]
        return Feedback(
            [rating for ratings in read for rating in ratings], len(clients) - len(read)
        )

    async def _age(self, block: int, time: int | None = None) -> int:
        return self.snapshot.head.block.timestamp - (time or await self.past.records.time(block))

    async def _scan(self, query: LogQuery, end: float, wanted: int | None = None) -> LogScan:
        return await self.past.logs.read(
            query,
            range(self.snapshot.block + 1),
            LogBudget(_REQUESTS, end - clock.now(), calls=_CALLS),
            enough=(lambda scan: len(scan.logs) >= wanted) if wanted else None,
        )

    async def _agents(self, topics: Iterable[bytes]) -> list[RegisteredAgent]:
        numbers = list(dict.fromkeys(map(int.from_bytes, reversed(list(topics)))))
        return list(filter(None, await asyncio.gather(*map(self.agent, numbers[:_MOST_AGENTS]))))


def _registrant(log: MinedLog) -> str:
    return "0x" + log.topics[-1][12:].hex()

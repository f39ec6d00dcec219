"""The reputation registry's ratings of one agent."""

import asyncio

from tick.chains.evm.rpc.abi import Function
from tick.chains.evm.rpc.calls import Call
from tick.chains.evm.snapshot import Snapshot
from tick.domain.agent import Feedback, Rating
from tick.domain.amounts import whole_units
from tick.domain.unread import UnreadableError

MOST_REVIEWERS = 100
_CLIENTS = Function("getClients(uint256)", "address[]")
# Tags are read as bytes, since one that is no UTF-8 would hide all the rest.
_ALL_FEEDBACK = Function(
    "readAllFeedback(uint256,address[],string,string,bool)",
    "address[],uint64[],int128[],uint8[],bytes[],bytes[],bool[]",
)
# Enough to list ten thousand reviewers, and a few hundred ratings by one.
_LIST_GAS, _RATINGS_GAS = 25_000_000, 5_000_000


async def read_feedback(snapshot: Snapshot, agent: int) -> Feedback:
    """Of the latest reviewers. Each is asked for alone, so that one's flood hides no other."""
    registry = snapshot.chain.reputation_registry
    clients = _CLIENTS.result(await snapshot.call(Call(registry, _CLIENTS(agent), gas=_LIST_GAS)))
    if clients is None:
        raise UnreadableError(
            "the reputation registry did not list the reviewers", "Check it elsewhere."
        )

    async def ratings_by(client: str) -> list[Rating] | None:
        call = Call(registry, _ALL_FEEDBACK(agent, [client], "", "", False), gas=_RATINGS_GAS)
        if not (columns := _ALL_FEEDBACK.result(await snapshot.call(call))):
            return None
        return [
            Rating(client, tag.decode(errors="replace"), whole_units(value, decimals))
            for value, decimals, tag in zip(*columns[2:5], strict=True)
        ]

    replies = await asyncio.gather(*map(ratings_by, clients[-MOST_REVIEWERS:]))
    read = [ratings for ratings in replies if ratings is not None]
    return Feedback([rating for ratings in read for rating in ratings], len(clients) - len(read))

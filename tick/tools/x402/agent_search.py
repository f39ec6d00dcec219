"""From an id or a wallet to the ERC-8004 agents that it can mean."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from tick.chains.evm.agents.identity import IdentityRegistry
from tick.chains.evm.history.client import history_client
from tick.config.chain import Chain
from tick.domain.agent import Agent
from tick.domain.unread import Unread
from tick.sources.base import Sources
from tick.sources.deadline import Deadline
from tick.tools.x402.payments import after_part

# Of the time left, for each search. The rest is for reading the agent.
_SHARE = 0.25
_Search = Callable[[IdentityRegistry, float], Awaitable[list[Agent]]]


@dataclass(frozen=True)
class Found:
    registry: IdentityRegistry
    agents: Sequence[Agent]
    """The likeliest first."""

    @property
    def chain(self) -> Chain:
        return self.registry.past.chain


@dataclass(frozen=True)
class Matches:
    found: Sequence[Found]
    """One for each chain that has any."""
    unanswered: Sequence[tuple[Chain, Unread]]


async def agents_numbered(
    chains: Sequence[Chain], sources: Sources, number: int, deadline: Deadline
) -> Matches:
    async def search(registry: IdentityRegistry, _: float) -> list[Agent]:
        return list(filter(None, [await registry.agent(number)]))

    return await _everywhere(chains, sources, search, deadline)


async def agents_of(
    chains: Sequence[Chain], sources: Sources, wallet: str, deadline: Deadline
) -> Matches:
    """Anyone can give a wallet an agent, but only the wallet can agree to be paid for one."""

    def is_paid(agent: Agent) -> bool:
        return agent.wallet == wallet

    owned = await _everywhere(chains, sources, lambda r, end: r.owned_by(wallet, end), deadline)
    if found := [
        Found(each.registry, sorted(each.agents, key=is_paid, reverse=True))
        for each in owned.found
        if any(map(is_paid, each.agents))
    ]:
        return Matches(found, owned.unanswered)
    answered = [chain for chain in chains if chain not in dict(owned.unanswered)]
    paid = await _everywhere(answered, sources, lambda r, end: r.paid_at(wallet, end), deadline)
    if owned.found and not paid.found:
        return owned
    return Matches(paid.found, [*owned.unanswered, *paid.unanswered])


async def _everywhere(
    chains: Sequence[Chain], sources: Sources, search: _Search, deadline: Deadline
) -> Matches:
    soon = Deadline.after(deadline.seconds_left * _SHARE)

    async def on(chain: Chain) -> Found | None:
        registry = await IdentityRegistry.open(history_client(sources, chain))
        agents = await search(registry, after_part(soon, 0.75)) if registry else []
        return Found(registry, agents) if registry and agents else None

    answers = await asyncio.gather(*(soon.read(on(chain)) for chain in chains))
    return Matches(
        [answer for answer in answers if isinstance(answer, Found)],
        [(c, why) for c, why in zip(chains, answers, strict=True) if isinstance(why, Unread)],
    )

"""What there is to know of an agent, read at the same time."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass

from tick.chains.evm.agents.identity import IdentityRegistry
from tick.chains.evm.agents.reputation import read_feedback
from tick.chains.registry import Chains
from tick.config.chain import Chain
from tick.domain.agent import Agent, Registration, Reviews
from tick.domain.seller import Statement
from tick.domain.unread import Unread
from tick.sources.base import Sources
from tick.sources.deadline import Deadline
from tick.tools.shared.funding_graph import FunderTrace
from tick.tools.x402.payments import after_part, open_dollars
from tick.tools.x402.rules.reviewers import Reviewers
from tick.tools.x402.rules.screen import Screen
from tick.tools.x402.seller import read_seller


@dataclass(frozen=True)
class AgentFacts:
    registration: Registration | Unread
    screen: Screen | Unread | None
    """None for an agent without a wallet."""
    reviewers: Reviewers | Unread


async def read_agent(
    registry: IdentityRegistry, agent: Agent, chains: Chains, sources: Sources, deadline: Deadline
) -> AgentFacts:
    chain = registry.past.chain
    early = Deadline.after(deadline.seconds_left * 0.4)
    registration = asyncio.ensure_future(
        early.read(registry.registration(agent.id, after_part(early, 0.75)))
    )

    async def screen() -> Screen | Unread | None:
        return await read_seller(chain, sources, agent.wallet, deadline) if agent.wallet else None

    reviewers = deadline.read(_reviewers(registry, agent, registration, chains, sources, deadline))
    return AgentFacts(*await asyncio.gather(registration, screen(), reviewers))


async def _reviewers(
    registry: IdentityRegistry,
    agent: Agent,
    registering: Awaitable[Registration | Unread],
    chains: Chains,
    sources: Sources,
    deadline: Deadline,
) -> Reviewers:
    chain = registry.past.chain
    feedback = await read_feedback(registry.snapshot, agent.id)
    if not feedback.ratings:
        return Reviewers(Reviews(feedback, frozenset(), {}, ()))
    registration = await registering
    registrant = registration.registrant if isinstance(registration, Registration) else None
    insiders = frozenset(filter(None, [agent.owner, agent.wallet, registrant]))
    soon = Deadline.after(deadline.seconds_left * 0.9)
    funders = FunderTrace(chains.reader(chain), soon)
    _, paid = await asyncio.gather(
        funders.trace([*insiders, *(rating.reviewer for rating in feedback.ratings)]),
        soon.read(_payouts(chain, sources, insiders, after_part(soon, 0.7))),
    )
    outflows = [Statement((), paid)] if isinstance(paid, Unread) else paid
    return Reviewers(Reviews(feedback, insiders, funders.funding, outflows))


async def _payouts(
    chain: Chain, sources: Sources, wallets: frozenset[str], end: float
) -> list[Statement]:
    dollars = await open_dollars(chain, sources)
    return await asyncio.gather(*(dollars.payouts(wallet, end) for wallet in wallets))

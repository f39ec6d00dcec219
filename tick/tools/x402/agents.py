"""Finds the ERC-8004 agents that an id or a wallet can mean, and reads one of them."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from tick.chains.base import AgentRegistry, ChainReader
from tick.config.chain import Chain
from tick.domain.unread import Unread
from tick.domain.x402 import RegisteredAgent, Registration, TransferHistory
from tick.sources.deadline import Deadline
from tick.tools.declaration import Context
from tick.tools.shared.funder_trace import FunderTrace
from tick.tools.x402.rules.feedback_check import Reviewers, Reviews
from tick.tools.x402.rules.seller_screen import SellerScreen
from tick.tools.x402.seller_trace import open_payments, read_seller

# Each search gets this fraction of the time left. The rest is for reading the agent.
_SEARCH_SHARE = 0.25
_Search = Callable[[AgentRegistry, float], Awaitable[list[RegisteredAgent]]]


@dataclass(frozen=True)
class ChainAgents:
    """The agents found on one chain, with the likeliest first."""

    chain: Chain
    registry: AgentRegistry
    agents: Sequence[RegisteredAgent]


@dataclass(frozen=True)
class AgentMatches:
    found: Sequence[ChainAgents]
    """One entry for each chain that has a match."""
    unanswered: Sequence[tuple[Chain, Unread]]


async def agents_by_id(chains: Sequence[Chain], number: int, context: Context) -> AgentMatches:
    async def search(registry: AgentRegistry, _: float) -> list[RegisteredAgent]:
        return list(filter(None, [await registry.agent(number)]))

    return await _search_chains(chains, search, context)


async def agents_by_wallet(chains: Sequence[Chain], wallet: str, context: Context) -> AgentMatches:
    """Find the agents that are paid at this wallet or, failing that, owned by it.

    Anyone can transfer an agent to a wallet, but only the wallet can agree to be paid for one.
    """

    def is_paid(agent: RegisteredAgent) -> bool:
        return agent.wallet == wallet

    owned = await _search_chains(chains, lambda r, end: r.owned_by(wallet, end), context)
    if found := [
        ChainAgents(each.chain, each.registry, sorted(each.agents, key=is_paid, reverse=True))
        for each in owned.found
        if any(map(is_paid, each.agents))
    ]:
        return AgentMatches(found, owned.unanswered)
    answered = [chain for chain in chains if chain not in dict(owned.unanswered)]
    paid = await _search_chains(answered, lambda r, end: r.paid_at(wallet, end), context)
    if owned.found and not paid.found:
        return owned
    return AgentMatches(paid.found, [*owned.unanswered, *paid.unanswered])


async def _search_chains(
    chains: Sequence[Chain], search: _Search, context: Context
) -> AgentMatches:
    soon = context.deadline.part(_SEARCH_SHARE)

    async def on(chain: Chain) -> ChainAgents | None:
        registry = await context.chains.reader(chain).agent_registry()
        agents = await search(registry, soon.part(0.75).at) if registry else []
        return ChainAgents(chain, registry, agents) if registry and agents else None

    answers = await asyncio.gather(*(soon.read(on(chain)) for chain in chains))
    return AgentMatches(
        [answer for answer in answers if isinstance(answer, ChainAgents)],
        [(c, why) for c, why in zip(chains, answers, strict=True) if isinstance(why, Unread)],
    )


@dataclass(frozen=True)
class AgentFacts:
    registration: Registration | Unread
    screen: SellerScreen | Unread | None
    """The screen of the agent's wallet as a seller, or None if it has no wallet."""
    reviewers: Reviewers | Unread


async def read_agent(found: ChainAgents, context: Context) -> AgentFacts:
    """Read the likeliest agent's registration, payments and reviewers, all at once."""
    registry, agent, deadline = found.registry, found.agents[0], context.deadline
    reader = context.chains.reader(found.chain)
    early = deadline.part(0.4)
    registration = asyncio.ensure_future(
        early.read(registry.registration(agent.id, early.part(0.75).at))
    )

    async def screen() -> SellerScreen | Unread | None:
        return (
            await read_seller(context.chains, found.chain, agent.wallet, deadline)
            if agent.wallet
            else None
        )

    reviewers = deadline.read(_reviewers(registry, agent, registration, reader, deadline))
    return AgentFacts(*await asyncio.gather(registration, screen(), reviewers))


async def _reviewers(
    registry: AgentRegistry,
    agent: RegisteredAgent,
    registering: Awaitable[Registration | Unread],
    reader: ChainReader,
    deadline: Deadline,
) -> Reviewers:
    feedback = await registry.feedback(agent.id)
    if not feedback.ratings:
        return Reviewers(Reviews(feedback, frozenset(), {}, ()))
    registration = await registering
    registrant = registration.registrant if isinstance(registration, Registration) else None
    insiders = frozenset(filter(None, [agent.owner, agent.wallet, registrant]))
    soon = deadline.part(0.9)
    funders = FunderTrace(reader, soon)
    _, paid = await asyncio.gather(
        funders.trace([*insiders, *(rating.reviewer for rating in feedback.ratings)]),
        soon.read(_payouts(reader, insiders, soon.part(0.7).at)),
    )
    outflows = [TransferHistory((), paid)] if isinstance(paid, Unread) else paid
    return Reviewers(Reviews(feedback, insiders, funders.funding, outflows))


async def _payouts(
    reader: ChainReader, wallets: frozenset[str], end: float
) -> list[TransferHistory]:
    transfers = await open_payments(reader)
    return await asyncio.gather(*(transfers.payouts(wallet, end) for wallet in wallets))

"""`agent_lookup`: who owns an ERC-8004 agent, and whether its payers and reviewers are real."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from tick.config.chain import Chain
from tick.domain.errors import InputError
from tick.domain.figure import USER, Figure, Subject
from tick.domain.result import ToolResult
from tick.domain.sentence import Sentence
from tick.domain.stamp import SELLER_CORE
from tick.domain.unread import Unread
from tick.tools.declaration import Arguments, Context, Tool
from tick.tools.shared.locate import titles
from tick.tools.wallet.locate import locate_wallet
from tick.tools.x402.agent_report import agent_id, agent_result
from tick.tools.x402.agents import AgentMatches, agents_by_id, agents_by_wallet, read_agent
from tick.tools.x402.seller_report import seller_rules

_NO_REGISTRIES = (
    "ERC-8004 agents are registered on EVM chains. A Solana wallet can be checked as a seller."
)


def _clean_id(given: object) -> object:
    if isinstance(given, bool):
        raise ValueError("not a number")
    return given.strip().removeprefix("#") if isinstance(given, str) else given


def _fits_uint256(number: int) -> int:
    if not 0 <= number < 2**256:
        raise ValueError("no agent can have that id")
    return number


_AgentId = Annotated[int, BeforeValidator(_clean_id), AfterValidator(_fits_uint256)]


class AgentArguments(Arguments):
    agent_id: _AgentId | None = Field(default=None, description="The agent's id, if known.")
    address: str | None = Field(
        default=None, max_length=2_000, description="Else its wallet or its owner."
    )
    chain: str | None = Field(
        default=None, max_length=64, description="The chain's name or id. Ids differ by chain."
    )


async def _run(arguments: AgentArguments, context: Context) -> ToolResult:
    number, address = arguments.agent_id, arguments.address
    if number is not None and not address:
        return await _by_id(number, arguments.chain, context)
    if number is None and address:
        return await _by_wallet(address, arguments.chain, context)
    raise InputError("invalid_request", "Give either an agent's id or its wallet's address.")


async def _by_id(number: int, chain_name: str | None, context: Context) -> ToolResult:
    readable = [chain for chain in context.chains.readable if chain.has_agent_registries]
    chains = [context.chains.named(chain_name)] if chain_name else readable
    if not chains:
        raise context.chains.not_read("EVM")
    _require_registries(chains)
    matches = await agents_by_id(chains, number, context)
    subject = Subject(kind="agent", name=f"agent {number}")
    return await _result(subject, "the id", agent_id(number, USER), chains, matches, context)


async def _by_wallet(given: str, chain_name: str | None, context: Context) -> ToolResult:
    where = await locate_wallet(context.chains, given, chain_name, context.deadline)
    chains = [wallet.chain for wallet in where.wallets]
    _require_registries([*chains, *(chain for chain, _ in where.unanswered)])
    subject = Subject(kind="agent", address=where.address, name=where.ens_name)
    if not where.address:
        return _unanswered(subject, where.unanswered)
    found = await agents_by_wallet(chains, where.address, context)
    matches = AgentMatches(found.found, [*where.unanswered, *found.unanswered])
    asked = Figure.address("Address given", where.address, USER)
    return await _result(subject, "the wallet", asked, chains, matches, context)


async def _result(
    subject: Subject,
    by: str,
    asked: Figure,
    chains: list[Chain],
    matches: AgentMatches,
    context: Context,
) -> ToolResult:
    if not matches.found and matches.unanswered:
        return _unanswered(subject, matches.unanswered)
    if not matches.found:
        message = f"No ERC-8004 agent has {by} {{asked}} on {{chains}}."
        searched = titles("Chains searched", chains)
        raise InputError("unknown_agent", Sentence.of(message, asked=asked, chains=searched))
    if len(matches.found) > 1:
        message = (
            f"Agents on several chains have {by} {{asked}}: {{chains}}. They need not be the same "
            "agent, so name the chain that you mean."
        )
        where = titles("Chains with such an agent", [each.chain for each in matches.found])
        raise InputError("several_chains", Sentence.of(message, asked=asked, chains=where))
    [found] = matches.found
    remarks = []
    if found.agents[1:]:
        remarks.append(Sentence.of("The wallet has other agents too. Give an id to see one."))
    if matches.unanswered:
        message = f"Another agent may have {by} on {{unsearched}}, where nothing was read."
        remarks.append(Sentence.of(message, unsearched=_unanswered_chains(matches.unanswered)))
    facts = await read_agent(found, context)
    placed = subject.model_copy(update={"chain": found.chain.name})
    return agent_result(placed, found, facts, remarks)


def _unanswered(subject: Subject, unanswered: Sequence[tuple[Chain, Unread]]) -> ToolResult:
    why = unanswered[0][1]
    return ToolResult.build(
        "agent_lookup",
        subject,
        checks=[rule.kind.unknown(why) for rule in seller_rules()],
        core=SELLER_CORE,
        headline=Sentence.of(
            f"The agent could not be looked up on {{unsearched}}: {why.cause}. {why.remedy}",
            unsearched=_unanswered_chains(unanswered),
        ),
        method="No agent was found, so nothing was read.",
    )


def _unanswered_chains(unanswered: Sequence[tuple[Chain, Unread]]) -> Figure:
    return titles("Chains that did not answer", [chain for chain, _ in unanswered])


def _require_registries(chains: Sequence[Chain]) -> None:
    if not all(chain.has_agent_registries for chain in chains):
        raise InputError("wrong_chain", _NO_REGISTRIES)


TOOL = Tool(
    name="agent_lookup",
    description="Looks up an ERC-8004 agent by its id or its wallet: owner, age, the seller screen "
    "of its wallet, and its feedback without linked reviewers. Give either agent_id or address.",
    arguments=AgentArguments,
    run=_run,
    example={"agent_id": 1, "chain": "base"},
)

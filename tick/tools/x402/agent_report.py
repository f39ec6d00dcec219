"""Builds the result of `agent_lookup` from what was read of an agent."""

from collections.abc import Sequence

from tick.domain.check import Check, Status
from tick.domain.figure import Figure, Source, Subject
from tick.domain.result import Row, ToolResult
from tick.domain.sentence import Sentence
from tick.domain.stamp import SELLER_CORE
from tick.domain.unread import Unread
from tick.domain.x402 import RegisteredAgent, Registration
from tick.tools.x402 import seller_report
from tick.tools.x402.agents import AgentFacts, ChainAgents
from tick.tools.x402.rules.feedback_check import Reviewers, Score, check_feedback

METHOD = (
    "The owner, wallet and ratings are the ERC-8004 registries' own. The URI is shown as text and "
    "never opened. The latest 100 reviewers are read; those linked to the agent are left out, "
    "those with one private funder count once, and each tag's score is the median of the rest. "
    f"The stamp is that of the agent's wallet as a seller. {seller_report.METHOD}"
)
_NO_WALLET = "The agent names no wallet to be paid at, so there are no payments to screen."
_MOST_ROWS = 25


def agent_result(
    subject: Subject, found: ChainAgents, facts: AgentFacts, remarks: Sequence[Sentence]
) -> ToolResult:
    agent, source = found.agents[0], found.agents[0].source
    feedback = check_feedback(facts.reviewers, source)
    seller = seller_report.SellerReport(found.chain, facts.screen) if facts.screen else None
    unscreened = [rule.kind.not_applicable(_NO_WALLET) for rule in seller_report.seller_rules()]
    figures = _identity_figures(agent, found.chain.title)
    paid_at = " and is paid at {agent_wallet}" if agent.wallet else ""
    reviewers = facts.reviewers if isinstance(facts.reviewers, Reviewers) else None
    scores = reviewers.scores() if reviewers else []
    tables = {
        "scores": [_score_row(score, source) for score in scores[:_MOST_ROWS]],
        "reviewers": _reviewer_rows(reviewers, source) if reviewers else [],
        "other_agents": [_agent_row(other) for other in found.agents[1:]],
    }
    return ToolResult.build(
        "agent_lookup",
        subject,
        checks=[*(seller.checks if seller else unscreened), feedback],
        core=SELLER_CORE,
        headline=seller.headline if seller else Sentence.of(_NO_WALLET),
        notes=[
            Sentence.of(
                f"Agent {{agent_id}} on {{chain}} belongs to {{owner}}{paid_at}.", **figures
            ),
            _age_sentence(facts.registration, source),
            *(seller.notes if seller else ()),
            Sentence(template=feedback.template, figures=feedback.figures),
            *(_score_sentence(score, source, feedback) for score in scores[:1]),
            *remarks,
        ],
        figures=figures | (seller.figures if seller else {}),
        data=(seller.data if seller else {})
        | {name: rows for name, rows in tables.items() if rows},
        method=METHOD,
    )


def agent_id(number: int, source: Source) -> Figure:
    """Return the id as text, so that it is neither rounded nor given thousands separators."""
    return Figure.words("Agent id", str(number), source)


def _identity_figures(agent: RegisteredAgent, chain: str) -> dict[str, Figure]:
    source = agent.source
    figures = {
        "agent_id": agent_id(agent.id, source),
        "chain": Figure.words("Chain", chain),
        "owner": Figure.address("Owner", agent.owner, source),
    }
    if agent.wallet:
        figures["agent_wallet"] = Figure.address("Agent's wallet", agent.wallet, source)
    return figures | ({"uri": Figure.name("Agent's URI", agent.uri, source)} if agent.uri else {})


def _age_sentence(registration: Registration | Unread, source: Source) -> Sentence:
    if isinstance(registration, Unread):
        return Sentence.of(f"Its age is unknown: {registration.cause}.")
    if registration.registrant:
        age = Figure.duration("Age", registration.age, source)
        return Sentence.of("It was registered {age} ago.", age=age)
    least = Figure.duration("Least age", registration.age, source)
    return Sentence.of(
        "It was registered over {least_age} ago; older logs were not read.", least_age=least
    )


def _score_sentence(score: Score, source: Source, feedback: Check) -> Sentence:
    figures = {"raw_score": Figure.number("Mean of all ratings", score.raw, source)}
    ratings = "Its ratings"
    if score.tag:
        figures["score_tag"] = Figure.name("Tag of the score", score.tag, source)
        ratings += " for {score_tag}"
    if feedback.status is Status.UNKNOWN:
        return Sentence.of(f"{ratings} average {{raw_score}}, with nobody discounted.", **figures)
    if score.counted is None:
        return Sentence.of(
            f"{ratings} average {{raw_score}}, all from linked reviewers.", **figures
        )
    return Sentence.of(
        f"{ratings} average {{raw_score}}; the median of the counted reviewers is {{score}}.",
        score=Figure.number("Score without linked reviewers", score.counted, source),
        **figures,
    )


def _score_row(score: Score, source: Source) -> Row:
    counted = score.counted
    return {
        "tag": Figure.name("Tag", score.tag, source),
        "score": None if counted is None else Figure.number("Counted score", counted, source),
        "reviewers": Figure.count("Reviewers counted", score.voters, source),
        "raw_score": Figure.number("Mean of all ratings", score.raw, source),
    }


def _reviewer_rows(reviewers: Reviewers, source: Source) -> list[Row]:
    return [
        {
            "address": Figure.address("Reviewer", each, source),
            "link": reviewers.links.get(each)
            or ("not traced" if each in reviewers.untraced else "none found"),
        }
        for each in sorted(reviewers.all, key=lambda each: each not in reviewers.links)[:_MOST_ROWS]
    ]


def _agent_row(agent: RegisteredAgent) -> Row:
    wallet = Figure.address("Agent's wallet", agent.wallet, agent.source) if agent.wallet else None
    return {"agent_id": agent_id(agent.id, agent.source), "wallet": wallet}

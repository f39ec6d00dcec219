"""From an address to a token tool's result. The tools differ only in their scope."""

from collections.abc import Callable
from dataclasses import dataclass

from tick.domain.check import Check
from tick.domain.figure import Subject
from tick.domain.result import ToolResult
from tick.domain.sentence import Sentence
from tick.domain.token import PinnedAsset, Token
from tick.pasted.addresses import one_address
from tick.tools.declaration import AddressArguments, Context
from tick.tools.launch.method import method_of
from tick.tools.launch.reading import Inquiry
from tick.tools.shared.locate import TokenLocation, Unlocated, locate_token, titles
from tick.tools.shared.rules.thresholds import LEVELS
from tick.tools.token.figures import token_figures
from tick.tools.token.notes import notes_on
from tick.tools.token.reading import TokenReading
from tick.tools.token.rows import tables
from tick.tools.token.rules.facts import TokenFacts
from tick.tools.token.rules.scope import Scope
from tick.tools.token.verdict import checks_for, core_of


@dataclass(frozen=True)
class TokenToolRunner:
    """A tool's `run`. Only one whose scope has the traps can clear a token."""

    tool: str
    scope: Scope
    headline: Callable[[TokenFacts, list[Check]], Sentence] | None = None

    async def __call__(self, arguments: AddressArguments, context: Context) -> ToolResult:
        pasted = one_address(arguments.address)
        location = await locate_token(context.chains, pasted, arguments.chain, context.deadline)
        if isinstance(location, Unlocated):
            return self._unlocated(pasted.address, location)
        reader = context.chains.reader(location.chain)
        probe = reader.probe(location.token)
        inquiry = Inquiry(reader, probe, self.scope, LEVELS, context.deadline)

        def result(facts: TokenFacts, *, complete: bool) -> ToolResult:
            return self._result(context, location, facts, probe.method, complete)

        reading = TokenReading(context.sources, inquiry, location.token)
        facts = await reading.facts(lambda early: context.publish(result(early, complete=False)))
        return result(facts, complete=True)

    def _result(
        self, context: Context, at: TokenLocation, facts: TokenFacts, method: str, complete: bool
    ) -> ToolResult:
        chains = {name: chain.title for name, chain in context.sources.settings.chains.items()}
        checks = checks_for(self.scope, facts, chains)
        named = (
            each for each in (facts.token, facts.pinned) if isinstance(each, Token | PinnedAsset)
        )
        symbol = next((each.symbol for each in named if each.symbol), None)
        return ToolResult.build(
            self.tool,
            Subject(kind="token", chain=at.chain.name, address=at.token, name=symbol),
            checks=checks,
            core=core_of(self.scope, facts, checks),
            headline=self.headline and self.headline(facts, checks),
            notes=notes_on(at, facts, self.scope),
            figures=token_figures(facts, self.scope),
            data=tables(facts, self.scope, at.chain.name),
            method=" ".join([method, *method_of(facts, self.scope)]),
            complete=complete,
        )

    def _unlocated(self, address: str, search: Unlocated) -> ToolResult:
        facts = TokenFacts.nothing(search.unread)
        checks = checks_for(self.scope, facts, {})
        chain = search.unsearched[0].name if len(search.unsearched) == 1 else None
        return ToolResult.build(
            self.tool,
            Subject(kind="token", chain=chain, address=address),
            checks=checks,
            core=core_of(self.scope, facts, checks),
            headline=Sentence.of(
                f"Nothing could be checked on {{unsearched}}: {search.unread.cause}. "
                + search.unread.remedy,
                unsearched=titles("Chains that did not answer", search.unsearched),
            ),
            method="The address could not be looked up, so nothing was read.",
        )


def what_was_measured(_: TokenFacts, checks: list[Check]) -> Sentence:
    """The headline of a tool with one check."""
    return Sentence(template=checks[0].template, figures=checks[0].figures)

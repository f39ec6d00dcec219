"""Runs a token tool: locates the token, reads it, runs the checks and builds the result."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from tick.domain.check import Check, Severity
from tick.domain.figure import Subject
from tick.domain.result import ToolResult
from tick.domain.sentence import Sentence
from tick.domain.token import PinnedAsset, Token
from tick.domain.unread import Unread
from tick.pasted.addresses import one_address
from tick.tools.check_registry import rules_for
from tick.tools.declaration import AddressArguments, Context
from tick.tools.launch.report import method_of
from tick.tools.shared.locate import TokenLocation, Unlocated, locate_token, titles
from tick.tools.shared.rules.declaration import Rule
from tick.tools.token.reading import TokenReading
from tick.tools.token.report import token_figures, token_notes, token_tables
from tick.tools.token.rules.facts import Scope, TokenFacts
from tick.tools.token.trade_size import TradeSize


@dataclass(frozen=True)
class TokenToolRunner:
    """The `run` of every token and launch tool.

    `scope` says what is read. The checks are those whose `Rule` names `tool`. Only a tool with
    `Scope.SAFETY` can clear a token."""

    tool: str
    scope: Scope
    headline: Callable[[TokenFacts, list[Check]], Sentence] | None = None

    async def __call__(
        self, arguments: AddressArguments, context: Context, size: TradeSize | None = None
    ) -> ToolResult:
        pasted = one_address(arguments.address)
        location = await locate_token(
            context.chains, pasted, arguments.chain, context.deadline, prefetch=True
        )
        if isinstance(location, Unlocated):
            return self._unlocated(pasted.address, location)
        if size:
            size.require_priced_on(location.chain)
        reading = TokenReading(context, location, self.scope, size)

        def result(facts: TokenFacts, *, complete: bool) -> ToolResult:
            return self._result(location, facts, reading.probe.method, complete)

        facts = await reading.facts(lambda early: context.publish(result(early, complete=False)))
        return result(facts, complete=True)

    def _checks(self, facts: TokenFacts) -> tuple[list[Check], list[str]]:
        """Run the checks that name this tool. Return them, and the ids of the core ones."""
        rules = rules_for(self.tool, "token", "launch")
        ran = [(rule, _run_rule(rule, facts)) for rule in rules if rule.applies(facts)]
        ran.sort(key=lambda each: not (each[0].first_if_high and each[1].severity is Severity.HIGH))
        can_clear = Scope.SAFETY in self.scope
        core = [check.id for rule, check in ran if can_clear and rule.is_core(facts)]
        return [check for _, check in ran], core

    def _result(
        self, at: TokenLocation, facts: TokenFacts, method: str, complete: bool
    ) -> ToolResult:
        checks, core = self._checks(facts)
        named = (
            each for each in (facts.token, facts.pinned) if isinstance(each, Token | PinnedAsset)
        )
        symbol = next((each.symbol for each in named if each.symbol), None)
        return ToolResult.build(
            self.tool,
            Subject(kind="token", chain=at.chain.name, address=at.token, name=symbol),
            checks=checks,
            core=core,
            headline=self.headline and self.headline(facts, checks),
            notes=token_notes(at, facts, self.scope),
            figures=token_figures(facts, self.scope, at.chain),
            data=token_tables(facts, self.scope, at.chain.name),
            method=" ".join([method, *method_of(facts, self.scope)]),
            complete=complete,
        )

    def _unlocated(self, address: str, search: Unlocated) -> ToolResult:
        checks, core = self._checks(TokenFacts.nothing(search.unread))
        chain = search.unsearched[0].name if len(search.unsearched) == 1 else None
        return ToolResult.build(
            self.tool,
            Subject(kind="token", chain=chain, address=address),
            checks=checks,
            core=core,
            headline=Sentence.of(
                f"Nothing could be checked on {{unsearched}}: {search.unread.cause}. "
                + search.unread.remedy,
                unsearched=titles("Chains that did not answer", search.unsearched),
            ),
            method="The address could not be looked up, so nothing was read.",
        )


def _run_rule(rule: Rule[TokenFacts], facts: TokenFacts) -> Check:
    """Run one check. If the token may be an official stock token, but the issuer's list could not
    be read, withhold a finding that would fall away for the official one."""
    check = rule.run(facts)
    if not (check.is_warning and isinstance(facts.pinned, Unread)):
        return check
    if_official = rule.run(replace(facts, pinned=PinnedAsset(address="")))
    if if_official.severity is check.severity:
        return check
    if if_official.is_warning:
        return if_official
    known = f"{check.template} That is usual only if it is the official stock token."
    figures = {key: figure.flagged(False) for key, figure in check.figures.items()}
    return rule.kind.unknown(facts.pinned, known, figures)


def single_check_headline(_: TokenFacts, checks: list[Check]) -> Sentence:
    """Return the first check's sentence, as the headline of a tool that runs only one."""
    return Sentence(template=checks[0].template, figures=checks[0].figures)

"""The token checks' first verdict on a portfolio's largest holdings."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tick.domain.check import Check, Severity, Status
from tick.domain.unread import Unread
from tick.tools.token.rules.powers_check import check_powers
from tick.tools.token.rules.sell_check import check_sell
from tick.tools.token.rules.tax_check import check_tax
from tick.tools.wallet.holding_figures import name_of
from tick.tools.wallet.portfolio import LEAST_CHECKED_USD, Part
from tick.tools.wallet.rules.flagged_holdings_check import check_flagged_holdings
from tick.tools.wallet.rules.portfolio import Portfolio, Position

_SMALLER = Unread("only the largest tokens are checked", "Check another by its own address.")


@dataclass
class Verdicts:
    """Of the tokens that are worth a check, each list with the most valuable first."""

    flagged: list[tuple[Position, str]] = field(default_factory=list)
    """Each with the title of the check that it failed."""
    unchecked: list[tuple[Position, Unread]] = field(default_factory=list)
    passed: list[Position] = field(default_factory=list)

    def check(self, part: Part, portfolio: Portfolio) -> Check:
        chain = part.wallet.chain.name
        flagged = [position for position, _ in self.flagged if position.chain == chain]
        doubts = (why for position, why in self.unchecked if position.chain == chain)
        return check_flagged_holdings(
            portfolio.weight(*(position for position, _ in self.flagged)),
            name_of(flagged[0]) if flagged else None,
            next(doubts, part.unread),
            part.wallet.source,
        )


def verdicts_on(portfolio: Portfolio, parts: Sequence[Part]) -> Verdicts:
    read = {(p.wallet.chain.name, at): facts for p in parts for at, facts in p.facts.items()}
    verdicts = Verdicts()
    for position in portfolio.valued:
        if position.is_issuers or (position.usd or 0) < LEAST_CHECKED_USD:
            continue
        if (facts := read.get((position.chain, position.balance.asset))) is None:
            verdicts.unchecked.append((position, _SMALLER))
            continue
        checks = [
            check_sell(facts.sale),
            check_tax(facts.tax, facts.powers, pinned=False),
            *check_powers(facts.powers, pinned=False),
        ]
        if high := next((each for each in checks if each.severity is Severity.HIGH), None):
            verdicts.flagged.append((position, high.title))
        elif unknown := next((each for each in checks if each.status is Status.UNKNOWN), None):
            verdicts.unchecked.append((position, unknown.unread))
        else:
            verdicts.passed.append(position)
    return verdicts

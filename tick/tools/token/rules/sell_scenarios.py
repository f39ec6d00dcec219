"""What a sale that worked shows when it is tried again on other occasions."""

from decimal import Decimal

from tick.domain.check import Severity
from tick.domain.figure import Figure
from tick.domain.sale import LATER, RoundTrip, Scenario, ScenarioResult
from tick.tools.shared.rules import thresholds
from tick.tools.shared.rules.check_builder import CheckBuilder

# Percent of a position. An honest rebase stays above the first within a month.
_SHRUNK, _VANISHED = 80, 50
_SLIVER = 10
RULE = (
    "On EVM chains the sale is tried again an hour, a day and a month later, after another "
    "wallet's buy, after selling a part, and with a larger buy: high when it then fails or most "
    "of the tokens vanish, caution when it fails only for a while or goes only in parts."
)


def tell_retrials(account: CheckBuilder, sale: RoundTrip) -> None:
    """Only the worst, as one trap spoils several."""
    _tell_vanishing(account, sale, sale.left_share, "By the time of the sale")
    findings = [(severity, each) for each in sale.scenarios if (severity := _severity(sale, each))]
    if not findings:
        if sale.scenarios and not sale.by_contract:
            account.say("It also sold up to a month later.")
        return
    severity, worst = max(findings, key=lambda finding: finding[0].rank)
    opening, source = worst.scenario.capitalize(), sale.buy.source
    if worst.left_share < _SHRUNK <= sale.left_share:
        _tell_vanishing(account, sale, worst.left_share, opening)
    elif not worst.sold_share:
        outcome = Figure.words(f"Test sale {worst.scenario}", "failed", source).flagged()
        account.say(f"{opening}, the tokens could not be sold.", {"retrial": outcome}, severity)
    elif _is_limited(sale, worst):
        sold = Figure.percent(f"Share that sold {worst.scenario}", worst.sold_share, source)
        template = f"{opening}, only {{retrial}} of the tokens could be sold at once."
        account.say(template, {"retrial": sold.flagged()}, severity)
    elif worst.loss is not None:
        loss = Figure.percent(f"Round-trip loss {worst.scenario}", worst.loss, source)
        template = f"{opening}, the round trip lost {{retrial}}."
        account.say(template, {"retrial": loss.flagged()}, severity)


def _tell_vanishing(
    account: CheckBuilder, sale: RoundTrip, left_share: Decimal, opening: str
) -> None:
    if severity := _vanishing(left_share):
        gone = Figure.percent("Tokens that vanished", 100 - left_share, sale.buy.source)
        template = f"{opening}, {{vanished_share}} of the tokens had vanished from the wallet."
        account.say(template, {"vanished_share": gone.flagged()}, severity)


def _vanishing(left_share: Decimal) -> Severity | None:
    if left_share < _VANISHED:
        return Severity.HIGH
    return Severity.CAUTION if left_share < _SHRUNK else None


def _severity(sale: RoundTrip, retrial: ScenarioResult) -> Severity | None:
    if retrial.left_share < _SHRUNK <= sale.left_share:
        return _vanishing(retrial.left_share)
    if _is_limited(sale, retrial):
        # A sliver of a larger buy is still about a usual sale.
        trapped = not retrial.sold_share or (
            retrial.sold_share < _SLIVER and retrial.scenario is not Scenario.LARGER
        )
        return Severity.HIGH if trapped and not _reopens(sale, retrial) else Severity.CAUTION
    severity = thresholds.ROUND_TRIP_LOSS.severity(retrial.loss or Decimal(0))
    usual = thresholds.ROUND_TRIP_LOSS.severity(sale.loss)
    return severity if severity and (usual is None or severity.rank > usual.rank) else None


def _is_limited(sale: RoundTrip, retrial: ScenarioResult) -> bool:
    return retrial.sold_share * 2 < sale.sold_share


def _reopens(sale: RoundTrip, retrial: ScenarioResult) -> bool:
    """As for a token that keeps trading hours."""
    last = next((each for each in sale.scenarios if each.scenario is LATER[-1]), None)
    return retrial.scenario in LATER and last is not None and not _is_limited(sale, last)

"""Whether a buyer can get out again, and at what cost."""

from tick.checks import thresholds
from tick.domain.check import Check, CheckKind, Confidence, Severity
from tick.domain.figure import Figure
from tick.domain.sale import (
    TRIAL_USD,
    BuyFailed,
    NoPool,
    RoundTrip,
    Sale,
    SaleFailed,
    TransfersBlocked,
    Trial,
)
from tick.domain.unread import Unread

SELL = CheckKind(
    "sell",
    "sale",
    f"Whether a buyer can sell again, and what a ${TRIAL_USD} round trip loses to tax and pool "
    f"fees. Caution over {thresholds.ROUND_TRIP_LOSS.caution}%, or when only part of a balance "
    f"sells; high over {thresholds.ROUND_TRIP_LOSS.high}%, or when buying works and selling does "
    "not. A failed buy, or no pool, is unknown.",
    topic=r"honey ?pot|(un)?sellable"
    r"|(can|cannot|t|could|to|be|not|may) (still |easily )?(sell|sold|exit)"
    r"|(sell(s|ing)?|sales?) "
    r"(works?|worked|is|was|are|fails?|failed|went|goes|succeed\w*|freely|fine)"
    r"|round[- ]trip|tradea?ble|cash out",
)
_ELSEWHERE = "Check it elsewhere before you trade."
_NO_VENUE = Unread("no trading venue is configured for this chain", "The operator can add one.")
_UNLISTED = Unread("it may trade somewhere that Tick does not read, or not at all", _ELSEWHERE)
_INCONCLUSIVE = Unread(
    "a failed buy is inconclusive, as trading may be closed or limited", "Try again once it trades."
)
# Percentage points. Less than this is rounding, or a last unit that a token keeps in each wallet.
_NEGLIGIBLE = 2


def check_sell(sale: Sale | Unread) -> Check:
    match sale:
        case Unread():
            return SELL.unknown(sale)
        case NoPool():
            return _no_pool(sale)
        case BuyFailed():
            buy, figures = _trial(sale.trial)
            return SELL.unknown(_INCONCLUSIVE, f"A {buy} failed, so no sale was tried.", figures)
        case SaleFailed():
            buy, figures = _trial(sale.trial)
            template = f"It could not be sold: a {buy} worked, but {sale.reason}."
            outcome = Figure.words("Test sale", "failed", sale.trial.source).flagged()
            figures = {"sale_outcome": outcome} | figures
            return SELL.found(Severity.HIGH, Confidence.PROVEN, template, figures)
        case TransfersBlocked():
            template = f"It cannot be sold: {sale.reason}."
            return SELL.found(Severity.HIGH, Confidence.PROVEN, template)
        case RoundTrip():
            return _round_trip(sale)


def _no_pool(sale: NoPool) -> Check:
    if not sale.venues:
        return SELL.unknown(_NO_VENUE)
    found = "Only an empty pool" if sale.only_empty else "No pool"
    venues = Figure.words("Venues read", ", ".join(sale.venues), sale.source)
    return SELL.unknown(
        _UNLISTED, f"{found} was found on {{venues_read}}.", {"venues_read": venues}
    )


def _trial(trial: Trial) -> tuple[str, dict[str, Figure]]:
    """A noun phrase without its article."""
    figures = {
        "sale_venue": Figure.words("Venue tested", trial.venue, trial.source),
        "sale_pool": Figure.address("Pool tested", trial.pool, trial.source),
    }
    if trial.coin is None:
        figures["trial_size"] = Figure.usd("Test buy", trial.size, trial.source)
        return "test buy of {trial_size} on {sale_venue}", figures
    figures["trial_size"] = Figure.amount("Test buy in the native coin", trial.size, trial.source)
    figures["trial_coin"] = Figure.words("Native coin", trial.coin)
    return "test buy of {trial_size} {trial_coin} on {sale_venue}", figures


def _round_trip(sale: RoundTrip) -> Check:
    source = sale.trial.source
    severity = thresholds.ROUND_TRIP_LOSS.severity(sale.loss)
    buy, about_trial = _trial(sale.trial)
    figures = {
        "round_trip_loss": Figure.percent("Round-trip loss", sale.loss, source).flagged(
            severity is not None
        ),
        "round_trip_tax": Figure.percent("Tax on a round trip", sale.tax, source),
        "pool_fee": Figure.percent("Pool fee", sale.pool_fee, source),
        "price_impact": Figure.percent("Price impact of the test buy", sale.price_impact, source),
        **about_trial,
    }
    sold = "sold again" if sale.executed else "would, by the pool's formula, sell again"
    tax = "{round_trip_tax} in tax" if sale.tax else "no tax"
    sentences = [
        f"A {buy} {sold} at a loss of {{round_trip_loss}}, with {tax} and a pool fee of "
        "{pool_fee} each way.",
        *_remarks(sale),
    ]
    if sale.sold_share < 100 - _NEGLIGIBLE:
        figures["sold_share"] = Figure.percent("Share that sold", sale.sold_share, source).flagged()
        sentences.append("Selling everything at once failed: only {sold_share} went through.")
        severity = severity or Severity.CAUTION
    if sale.transfer_failed:
        sentences.append("A plain transfer to another wallet failed.")
        severity = severity or Severity.INFO
    template = " ".join(sentences)
    if severity is None:
        return SELL.clear(template, figures)
    return SELL.found(severity, Confidence.PROVEN, template, figures)


def _remarks(sale: RoundTrip) -> list[str]:
    explained = 100 - (100 - sale.tax) * (1 - sale.pool_fee / 100) ** 2
    remarks = {
        "The rest of the loss arose between the buy and the sale.": (
            sale.loss - explained > _NEGLIGIBLE
        ),
        "The pool is too thin for the usual test, so this one was smaller.": sale.trial.reduced,
        "The buy's price impact was {price_impact}.": sale.price_impact > _NEGLIGIBLE,
        "The native coin has no dollar price here.": sale.trial.coin is not None,
    }
    return [remark for remark, applies in remarks.items() if applies]

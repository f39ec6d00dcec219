"""Whether a buyer can get out again, and at what cost."""

from decimal import Decimal

from tick.domain.check import Check, CheckKind, Confidence, Severity
from tick.domain.figure import Figure, Source
from tick.domain.quote import kept
from tick.domain.sale import (
    TEST_BUY_USD,
    BuyFailed,
    NoPool,
    Quoted,
    RoundTrip,
    Sale,
    SaleFailed,
    SimulatedBuy,
    TransfersBlocked,
    Unpriced,
    Unwrapped,
)
from tick.domain.unread import Unread
from tick.tools.shared.rules import thresholds
from tick.tools.shared.rules.check_builder import CheckBuilder
from tick.tools.token.rules import holder_sales as sale_witnesses
from tick.tools.token.rules import sell_scenarios as sale_retrials
from tick.tools.token.rules.holder_sales import missing_witness, tell_witnesses

SELL = CheckKind(
    "sell",
    "sale",
    f"Whether a buyer can sell again, and what a ${TEST_BUY_USD} round trip loses to tax and pool "
    f"fees. Caution over {thresholds.ROUND_TRIP_LOSS.caution}%, or when only part of a balance "
    f"sells; high over {thresholds.ROUND_TRIP_LOSS.high}%, or when buying works and selling does "
    f"not. {sale_retrials.RULE} {sale_witnesses.RULE} A pool's unknown hook that can alter or "
    "refuse swaps is a caution. A failed buy, no pool, or an aggregator's refusal is unknown.",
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
    if isinstance(sale, Unread):
        return SELL.unknown(sale)
    if isinstance(sale, TransfersBlocked):
        return SELL.found(Severity.HIGH, Confidence.PROVEN, f"It cannot be sold: {sale.reason}.")
    account = CheckBuilder()
    match sale:
        case Unpriced():
            account.gap = sale.unread
        case Unwrapped():
            account.say(
                "It is the chain's wrapped coin: a test wallet turned it back into the coin."
            )
        case NoPool():
            _no_pool(account, sale)
        case BuyFailed():
            buy, figures = _trial(sale.buy)
            account.say(f"A {buy} failed, so no test sale was tried.", figures)
            account.gap = _INCONCLUSIVE
        case SaleFailed():
            buy, figures = _trial(sale.buy)
            outcome = Figure.words("Test sale", "failed", sale.buy.source).flagged()
            template = f"It could not be sold: a {buy} worked, but {sale.reason}."
            account.say(template, {"sale_outcome": outcome} | figures, Severity.HIGH)
        case Quoted():
            _quoted(account, sale)
        case RoundTrip():
            _round_trip(account, sale)
    tell_witnesses(account, sale)
    # A caution would imply that the token can at least be sold.
    return account.check(SELL, Severity.CAUTION if _sells(sale) else Severity.HIGH)


def _sells(sale: Sale) -> bool:
    if isinstance(sale, RoundTrip) and sale.executed:
        return True
    return isinstance(sale, RoundTrip | Quoted) and missing_witness(sale) is None


def _no_pool(account: CheckBuilder, sale: NoPool) -> None:
    account.gap = _UNLISTED if sale.venues else _NO_VENUE
    if sale.venues:
        found = "Only an empty pool" if sale.only_empty else "No pool"
        venues = Figure.words("Venues read", ", ".join(sale.venues), sale.source)
        account.say(f"{found} was found on {{venues_read}}.", {"venues_read": venues})


def _quoted(account: CheckBuilder, sale: Quoted) -> None:
    severity = thresholds.ROUND_TRIP_LOSS.severity(sale.loss)
    figures = {
        "round_trip_loss": _loss(sale.loss, sale.source),
        "trial_size": Figure.usd("Test buy", sale.size, sale.source),
        "sale_venue": Figure.words("Quoted by", sale.aggregator, sale.source),
    }
    template = (
        "{sale_venue} quotes a buy of {trial_size} and its sale at a loss of {round_trip_loss}."
    )
    if sale.includes_impact:
        template += " That includes price impact."
        severity = severity and Severity.CAUTION
    account.say(template, figures, severity, Confidence.POSSIBLE)
    account.gap = sale.gap or missing_witness(sale)


def _loss(percent: Decimal, source: Source) -> Figure:
    severity = thresholds.ROUND_TRIP_LOSS.severity(percent)
    return Figure.percent("Round-trip loss", percent, source).flagged(severity is not None)


def _trial(trial: SimulatedBuy) -> tuple[str, dict[str, Figure]]:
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


def _round_trip(account: CheckBuilder, sale: RoundTrip) -> None:
    source = sale.buy.source
    buy, about_trial = _trial(sale.buy)
    figures = {"round_trip_loss": _loss(sale.loss, source)}
    costs = "a pool fee of {pool_fee} each way"
    if sale.tax is not None:
        figures["round_trip_tax"] = Figure.percent("Tax on a round trip", sale.tax, source)
        costs = ("{round_trip_tax} in tax" if sale.tax else "no tax") + f" and {costs}"
    figures["pool_fee"] = Figure.percent("Pool fee", sale.pool_fee, source)
    figures["price_impact"] = Figure.percent(
        "Price impact of the test buy", sale.price_impact, source
    )
    if sale.levy:
        figures["round_trip_levy"] = Figure.percent(
            "Venue's cut of a round trip", sale.levy, source
        )
    sold = "sold again" if sale.executed else "would, by the pool's formula, sell again"
    opening = f"A {buy} {sold} at a loss of {{round_trip_loss}}, with {costs}."
    severity = thresholds.ROUND_TRIP_LOSS.severity(sale.loss)
    account.say(" ".join([opening, *_remarks(sale)]), figures | about_trial, severity)
    _tell_hindrances(account, sale)
    sale_retrials.tell_retrials(account, sale)
    _tell_hooks(account, sale)
    account.gap = sale.gap or (None if sale.executed else missing_witness(sale))


def _remarks(sale: RoundTrip) -> list[str]:
    explained = 100 - sale.left_share * kept(sale.tax, sale.levy, sale.pool_fee, sale.pool_fee)
    remarks = {
        "The pool's hook or the launch's creator kept a further {round_trip_levy}.": sale.levy > 0,
        "The rest of the loss arose between the buy and the sale.": (
            sale.tax is not None and sale.loss - explained > _NEGLIGIBLE
        ),
        "The pool is too thin for the usual test, so this one was smaller.": sale.buy.reduced,
        "A buy of the usual size failed, so this one was smaller.": sale.buy.limited,
        "The buy's price impact was {price_impact}.": sale.price_impact > _NEGLIGIBLE,
        "The native coin has no dollar price here.": sale.buy.coin is not None,
        "It cannot be sold in the block of its buy.": sale.same_block_failed and not sale.delayed,
        "A contract made both trades in a single call, as the node simulates no more.": (
            sale.by_contract
        ),
    }
    return [remark for remark, applies in remarks.items() if applies]


def _tell_hindrances(account: CheckBuilder, sale: RoundTrip) -> None:
    source = sale.buy.source
    if sale.sold_share < 100 - _NEGLIGIBLE:
        sold_share = Figure.percent("Share that sold", sale.sold_share, source).flagged()
        template = "Selling everything at once failed: only {sold_share} went through."
        account.say(template, {"sold_share": sold_share}, Severity.CAUTION)
    if sale.delayed:
        outcome = Figure.words("Sale soon after a buy", "failed", source).flagged()
        template = (
            "A sale soon after the buy failed, and worked only after a wait of up to an hour."
        )
        account.say(template, {"early_sale": outcome}, Severity.CAUTION)
    if sale.transfer_failed:
        account.say("A plain transfer to another wallet failed.", {}, Severity.INFO)


def _tell_hooks(account: CheckBuilder, sale: RoundTrip) -> None:
    source = sale.buy.source
    if hook := sale.hook:
        power = "change what a swap pays" if hook.alters_amounts else "refuse a swap"
        account.say(
            "The pool runs code that Tick does not know (a hook, {pool_hook}), which can "
            f"{power} at any time.",
            {"pool_hook": Figure.address("Pool's hook", hook.address, source).flagged()},
            Severity.CAUTION,
            Confidence.POSSIBLE,
        )
    elif hook := sale.avoided_hook:
        account.say(
            "A deeper pool runs code that Tick does not know (a hook, {other_hook}), and was not "
            "tested.",
            {"other_hook": Figure.address("Another pool's hook", hook.address, source)},
            Severity.INFO,
        )

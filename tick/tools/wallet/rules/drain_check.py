"""The `drain` check: signs that someone else has emptied the wallet, or holds its key."""

from tick.domain.activity import Activity, TransferKind
from tick.domain.check import Check, CheckKind, Confidence, Severity
from tick.domain.figure import METHOD, Figure
from tick.domain.sentence import Sentence
from tick.domain.unread import Unread
from tick.tools.shared.rules.declaration import Rule
from tick.tools.wallet.rules.activity import DAY, MIN_WINDOW, time_figure, window_of
from tick.tools.wallet.rules.drain import (
    BURST_SECONDS,
    GAS_USD,
    LOOKBACK_SECONDS,
    MIN_LOSS_USD,
    MIN_SWEEPS,
    MOST,
    NEARLY_ALL,
    SOME,
    SWEEP_SECONDS,
    TEST_PAYMENT_RATIO,
    Drain,
    Loss,
    LossKind,
    Sweeps,
)
from tick.tools.wallet.rules.facts import WalletFacts

# Code writes this advice and not the model, since a mistake in it costs what is left.
DRAIN_ADVICE = Sentence.of(
    "If a wallet was drained, treat its key as stolen. Make a new wallet with a new seed phrase "
    "and stop using the old one. Send it no gas: a bot may sweep that at once. Ignore anyone who "
    "offers to recover the funds."
)

DRAIN = CheckKind(
    "drain",
    "drain",
    f"Value that left within a day, in the last {LOOKBACK_SECONDS // DAY} days, for addresses "
    "that the wallet had not dealt with, as a share of its priced assets. High where over "
    f"{MOST}% went to wallets in transactions that it did not sign; where over "
    f"{NEARLY_ALL}% went as several assets in one transaction; or where gas was passed on "
    f"to one wallet within {SWEEP_SECONDS} seconds, twice or after such a loss. Caution "
    f"where over {SOME}% went to wallets unsigned, over {MOST}% to a contract "
    f"unsigned, or, signed, over {MOST}% to one new wallet or {NEARLY_ALL}% to "
    "several. Swaps, exchanges and their deposit addresses, and signed transfers to contracts such "
    "as bridges do not count. Nor do earlier payees, unless one takes "
    f"{TEST_PAYMENT_RATIO} times what it had been paid. NFTs are not valued. Unknown unless the "
    f"last {MIN_WINDOW // DAY} days were read.",
    question=r"drain|sweep",
    topic=r"drain(ed|er|ers|ing)?|sweep(er|ers|ing)|swept|(wallet|key) (is|was|has been) "
    r"(not )?(hacked|compromised|emptied|stolen)",
    thresholds={
        "least_loss": Figure.usd("Smallest loss that is a drain", MIN_LOSS_USD, METHOD),
        "least_history": Figure.duration("History needed to clear", MIN_WINDOW, METHOD),
        "drain_span": Figure.duration("Span of a drain", BURST_SECONDS, METHOD),
        "sweep_delay": Figure.duration("Longest delay of a sweep", SWEEP_SECONDS, METHOD),
    },
)

_LEFT = "On {drained_at}, {drained_share} of this wallet's value ({drained_usd}) "
_TAKEN = (
    _LEFT + "was moved to {drained_to} by someone else, without the wallet signing the transaction."
)
_PERHAPS_NOT_NEW = " Part of the history was not read, so the address may be an old payee."
_RULES = (
    (LossKind.UNSIGNED_TO_WALLET, MOST, Severity.HIGH, Confidence.PROVEN, _TAKEN),
    (
        LossKind.MULTI_ASSET,
        NEARLY_ALL,
        Severity.HIGH,
        Confidence.POSSIBLE,
        _LEFT + "left for the new address {drained_to}, several assets in a single transaction, "
        "as happens after signing on a phishing site.",
    ),
    (LossKind.UNSIGNED_TO_WALLET, SOME, Severity.CAUTION, Confidence.POSSIBLE, _TAKEN),
    (
        LossKind.UNSIGNED_TO_CONTRACT,
        MOST,
        Severity.CAUTION,
        Confidence.POSSIBLE,
        _LEFT + "was moved to the contract {drained_to} in someone else's transaction. A gasless "
        "order or bridge does that, and so does a drainer.",
    ),
    (
        LossKind.SIGNED,
        MOST,
        Severity.CAUTION,
        Confidence.POSSIBLE,
        _LEFT + "was sent to the new address {drained_to}. If the owner did that, it is no drain.",
    ),
)


def check_drain(drain: Drain | Unread) -> Check:
    if isinstance(drain, Unread):
        return DRAIN.unknown(drain)
    activity, by_kind = drain.activity, {loss.kind: loss for loss in drain.losses}
    findings = [
        (loss, severity, confidence, template)
        for kind, least, severity, confidence, template in _RULES
        if (loss := by_kind.get(kind)) and loss.share > least
    ]
    for sweeps in drain.sweeps:
        # A swept top-up can itself be most of an empty wallet, so the loss must be a larger one.
        follows_loss = any(
            loss.destination == sweeps.to
            and loss.usd > GAS_USD
            and loss.outflows[0].tx.time < sweeps.last
            for loss, *_ in findings
        )
        if len(sweeps.delays) >= MIN_SWEEPS or follows_loss:
            return _swept(sweeps, activity)
    for loss, severity, confidence, template in findings[:1]:
        unsure = loss.kind in (LossKind.MULTI_ASSET, LossKind.SIGNED) and activity.gap_in(
            TransferKind.ALL
        )
        advised = f"{template}{_PERHAPS_NOT_NEW if unsure else ''} {DRAIN_ADVICE.template}"
        return DRAIN.found(severity, confidence, advised, _figures(loss, activity))
    window = window_of(activity, TransferKind.OUT, "outflows_read_since")
    gap = activity.gap_in(TransferKind.OUT)
    if gap and gap.until > activity.now - LOOKBACK_SECONDS:
        template, figures = f"{window.words}, no sign of a drain shows.", window.figures
    else:
        figures = {
            "drain_window": Figure.duration("Time looked at", LOOKBACK_SECONDS, activity.source)
        }
        template = "In the last {drain_window}, no sign of a drain shows."
    if unread := window.too_short or drain.unread:
        return DRAIN.unknown(unread, template if window.too_short else "", figures)
    return DRAIN.clear(template, figures)


def _swept(sweeps: Sweeps, activity: Activity) -> Check:
    source = activity.source
    figures = {
        "sweeps": Figure.count("Times gas was swept", len(sweeps.delays), source).flagged(),
        "sweep_delay": Figure.duration("Longest wait", max(1, *sweeps.delays), source),
        "swept_to": Figure.address("Sweep destination", sweeps.to, source),
        "swept_at": time_figure("Last sweep", sweeps.last, activity),
    }
    template = (
        "Gas sent to this wallet leaves for {swept_to} within {sweep_delay}, as it does when a bot "
        f"holds the key (times seen: {{sweeps}}, last on {{swept_at}}). {DRAIN_ADVICE.template}"
    )
    return DRAIN.found(Severity.HIGH, Confidence.POSSIBLE, template, figures)


def _figures(loss: Loss, activity: Activity) -> dict[str, Figure]:
    source = activity.source
    return {
        "drained_share": Figure.percent("Share of value that left", loss.share, source).flagged(),
        "drained_usd": Figure.usd("Value that left", loss.usd, source),
        "drained_to": Figure.address("Main destination", loss.destination, source),
        "drained_at": time_figure("When it left", loss.outflows[0].tx.time, activity),
    }


RULE = Rule[WalletFacts](
    DRAIN, run=lambda facts: check_drain(facts.history.drain), tools=("wallet_risk",), order=20
)

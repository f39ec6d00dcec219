"""What the token keeps of each trade, now, as scheduled, and at someone's whim."""

from tick.checks import thresholds
from tick.checks.powers import describe_power
from tick.domain.check import Check, CheckKind, Confidence, Severity
from tick.domain.figure import Figure
from tick.domain.power import PowerKind, Powers
from tick.domain.tax import Tax
from tick.domain.unread import Unread

TAX = CheckKind(
    "tax",
    "tax",
    "What the token itself keeps of a buy, a sale and a plain transfer, apart from pool fees and "
    f"price impact. Caution over {thresholds.TAX.caution}%, or when someone can raise it to a "
    f"high level; high at {thresholds.TAX.high}% or more, now or scheduled.",
    topic=r"(un)?tax(es|ed|ing|-free)?|transfer fees?|(no|hidden|any) fees?|fee-free",
)
_PARTLY_MEASURED = Unread(
    "a buy and a sale could not both be measured", "See the sale check for why."
)


def check_tax(tax: Tax | Unread, powers: Powers | Unread, *, pinned: bool) -> Check:
    measured, figures, severity = ("", {}, None) if isinstance(tax, Unread) else _measured(tax)
    confidence = Confidence.PROVEN
    sentences = [measured]
    if isinstance(powers, Powers):
        raisers = [power for power in powers.found if power.kind is PowerKind.RAISE_TAX]
        if raiser := min(raisers, key=lambda p: p.confidence is not confidence, default=None):
            sentence, holder = describe_power(raiser, "tax_controller", "Tax power holder", powers)
            sentences += [sentence, "That is usual for an issuer's own asset." if pinned else ""]
            figures |= {key: figure.flagged(not pinned) for key, figure in holder.items()}
            if severity is None:
                severity = Severity.INFO if pinned else Severity.CAUTION
                confidence = raiser.confidence

    template = " ".join(filter(None, sentences))
    gap = _gap(tax, powers)
    if gap and severity in (None, Severity.INFO):
        return TAX.unknown(gap, template, figures)
    if severity is None:
        return TAX.clear(template, figures)
    if gap:
        template = TAX.unknown(gap, template, figures).template
    return TAX.found(severity, confidence, template, figures)


def _gap(tax: Tax | Unread, powers: Powers | Unread) -> Unread | None:
    if isinstance(tax, Unread):
        return tax
    if tax.buy is None or tax.sell is None:
        return _PARTLY_MEASURED
    return powers if isinstance(powers, Unread) else powers.unread.get(PowerKind.RAISE_TAX)


def _measured(tax: Tax) -> tuple[str, dict[str, Figure], Severity | None]:
    legs = {"sell": tax.sell, "buy": tax.buy, "transfer": tax.transfer}
    rates = {leg: rate for leg, rate in legs.items() if rate is not None}
    phrases = ", ".join(f"{leg} tax {{{leg}_tax}}" for leg in rates)
    template = phrases[0].upper() + phrases[1:] + "." if rates else ""
    others = {}
    if tax.cap is not None:
        others["tax_cap"] = Figure.amount("Most tax on one transfer", tax.cap, tax.source)
        template += " One transfer pays at most {tax_cap} tokens."
    if tax.scheduled:
        rates["scheduled"] = tax.scheduled.rate
        others["tax_epoch"] = Figure.count("Epoch of the change", tax.scheduled.epoch, tax.source)
        template += " It is scheduled to become {scheduled_tax} in epoch {tax_epoch}."
    highest_first = sorted(rates.items(), key=lambda leg: -leg[1])
    figures = {
        f"{leg}_tax": Figure.percent(f"{leg.capitalize()} tax", rate, tax.source).flagged(
            thresholds.TAX.severity(rate) is not None
        )
        for leg, rate in highest_first
    }
    return (
        template,
        figures | others,
        thresholds.TAX.severity(max(rates.values())) if rates else None,
    )

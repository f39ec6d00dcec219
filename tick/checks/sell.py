"""Whether a buyer can get out again, and at what cost."""

from tick.domain.check import Check, CheckKind, Confidence, Severity
from tick.domain.sale import Sale
from tick.domain.unread import Unread

SELL = CheckKind(
    "sell",
    "sale",
    "Whether a buyer can sell again.",
    topic=r"honey ?pot|(un)?sellable|(can|cannot|t|could|to|be|not|may) (still |easily )?(sell|sold|exit)"
    r"|(sell(s|ing)?|sales?) (works?|worked|is|was|are|fails?|failed|went|goes|succeed\w*|freely|fine)"
    r"|round[- ]trip|tradea?ble|cash out",
)


def check_sell(sale: Sale | Unread) -> Check:
    if isinstance(sale, Unread):
        return SELL.unknown(sale)
    return SELL.found(Severity.HIGH, Confidence.PROVEN, f"It cannot be sold: {sale.reason}.")

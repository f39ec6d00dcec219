"""Says how far back a check's history reaches, and whether that is enough to clear anything."""

from dataclasses import dataclass
from datetime import UTC, datetime

from tick.domain.activity import Activity, TransferKind
from tick.domain.figure import Figure
from tick.domain.unread import Unread
from tick.tools.wallet.rules.misuse_levels import LEAST_WINDOW


@dataclass(frozen=True)
class Window:
    words: str
    """Opens a sentence."""
    figures: dict[str, Figure]
    too_short: Unread | None = None


def moment(label: str, time: int, activity: Activity) -> Figure:
    return Figure.time(label, datetime.fromtimestamp(time, UTC), activity.source)


def window_of(activity: Activity, part: TransferKind, key: str) -> Window:
    if not (gap := activity.gap_in(part)):
        return Window("In the wallet's whole history", {})
    figures = {key: moment("Read in full since", gap.until, activity)}
    if gap.until <= activity.now - LEAST_WINDOW:
        return Window(f"Since {{{key}}}, as far back as was read in full", figures)
    return Window(f"In what was read, which is whole only since {{{key}}}", figures, gap.unread)

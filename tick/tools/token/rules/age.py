"""How old a token is. Any trace of it proves that it is at least that old."""

from dataclasses import dataclass

from tick.domain.figure import Source
from tick.domain.history import History, Launch, Transfer
from tick.domain.liquidity import Liquidity
from tick.domain.token import Listing

DAY = 86_400
# Nearly all dumps happen within days of a launch. After a month the holders tell more.
YOUNG_DAYS = 30
YOUNG_SECONDS = YOUNG_DAYS * DAY


@dataclass(frozen=True)
class Age:
    source: Source
    since: int
    seconds: int
    exact: bool


def age_of(head: Source, now: int, *traces: object) -> Age | None:
    """A trace is a launch, history, listing or liquidity. Failed reads are passed over."""
    starts = []
    for trace in traces:
        if isinstance(trace, Launch):
            # Another source's clock may be a little off.
            starts.append((trace.time - DAY, trace.time, head, trace.is_exact))
        elif isinstance(trace, History) and trace.events:
            starts.append((trace.events[0].time, trace.events[0].time, trace.source, False))
        elif isinstance(trace, Listing | Liquidity) and trace.since:
            starts.append((trace.since, trace.since, trace.source, False))
    if not starts:
        return None
    _, since, source, exact = min(starts, key=lambda start: start[0])
    return Age(source, since, max(0, now - since), exact)


def market_opening(history: History) -> int | None:
    """The time of the first trade or pool deposit, if all before it was read."""
    first = next((each.time for each in history.events if not isinstance(each, Transfer)), None)
    gap = history.unread_between
    return None if first is None or (gap and gap[0] < first) else first

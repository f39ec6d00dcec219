"""How old a token is. Any record of it proves that it is at least that old."""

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
    """False if the token may be older than this."""


def age_of(head: Source, now: int, *reads: object) -> Age | None:
    """Return the age from the earliest launch, history, listing or liquidity. Skip failed reads."""
    starts = []
    for read in reads:
        if isinstance(read, Launch):
            # Prefer the launch to a record up to a day earlier, whose clock may be a little off.
            starts.append((read.time - DAY, read.time, head, read.is_exact))
        elif isinstance(read, History) and read.events:
            starts.append((read.events[0].time, read.events[0].time, read.source, False))
        elif isinstance(read, Listing | Liquidity) and read.since:
            starts.append((read.since, read.since, read.source, False))
    if not starts:
        return None
    _, since, source, exact = min(starts, key=lambda start: start[0])
    return Age(source, since, max(0, now - since), exact)


def market_opening(history: History) -> int | None:
    """Return the time of the first trade or pool deposit, if everything before it was read."""
    first = next((each.time for each in history.events if not isinstance(each, Transfer)), None)
    gap = history.unread_between
    return None if first is None or (gap and gap[0] < first) else first

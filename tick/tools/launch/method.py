"""What was read of a token's past, and what was not."""

from collections.abc import Iterator
from datetime import UTC, datetime

from tick.domain import display
from tick.domain.holders import Holders
from tick.domain.unread import STILL_READING, Unread
from tick.tools.launch.rules.funders import why_untraced
from tick.tools.launch.rules.insiders import Insiders
from tick.tools.launch.rules.record import Record
from tick.tools.token.rows import MOST_ROWS
from tick.tools.token.rules.facts import TokenFacts
from tick.tools.token.rules.scope import Scope


def method_of(facts: TokenFacts, scope: Scope) -> Iterator[str]:
    if Scope.TRAPS not in scope:
        yield "The sale, taxes and powers were not checked, so this result cannot clear the token."
    if isinstance(facts.insiders, Insiders):
        yield from _on_record(facts.insiders.record)
        if Scope.HOLDER_LINKS in scope and isinstance(facts.holders, Holders):
            owners = [holder.address for holder in facts.holders.largest if holder.kind.is_owner]
            if untraced := sum(bool(why_untraced(facts.insiders.record, each)) for each in owners):
                yield (
                    f"The funders of {untraced:,} of the {len(owners):,} owners seen were not "
                    "traced, so linked groups may be larger."
                )
    elif Scope.VERDICT_ONLY in scope and facts.is_old:
        yield "Its launch was not judged."
    elif facts.insiders is not STILL_READING:
        yield f"Its past was not read: {facts.insiders.cause}."
    if Scope.EARLIER_LAUNCHES in scope and not isinstance(facts.earlier, Unread):
        yield "The dev's other launches are those found among its recent transactions."
    if facts.insiders is not STILL_READING:
        yield f"Each table holds its {MOST_ROWS} weightiest rows at most."


def _on_record(record: Record) -> Iterator[str]:
    yield f"The rules ran on {len(record.activity.events):,} transfers, trades and pool changes."
    if record.gap:
        start, end = (display.moment(datetime.fromtimestamp(each, UTC)) for each in record.gap)
        when = f"from {start} to {end}" if record.gap[0] else f"before {end}"
        yield (
            f"Its history {when} was not read ({record.why_partial.cause}), but for that of "
            f"{len(record.followed):,} wallets followed singly."
        )
    failed = [each for each in record.funding.values() if isinstance(each, Unread)]
    if record.funding:
        yield f"The first funding of {len(record.funding) - len(failed):,} wallets was read."
    else:
        yield "No wallet's funding was traced."
    if failed:
        yield f"That of {len(failed):,} was not: {failed[0].cause}."

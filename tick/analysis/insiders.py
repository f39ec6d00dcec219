"""Every rule on a token's past, run on one record."""

from dataclasses import dataclass

from tick.analysis.bundle import Bundles, find_bundles
from tick.analysis.dev import DevActivity, dev_activity
from tick.analysis.groups import find_groups
from tick.analysis.link import Groups
from tick.analysis.opening import find_opening
from tick.analysis.record import Record
from tick.analysis.wash import Wash, find_wash
from tick.domain.unread import Unread

NOT_ASKED = Unread("it was not asked for", "Ask for the full report.")


@dataclass(frozen=True)
class Insiders:
    record: Record
    groups: Groups
    bundles: Bundles
    dev: DevActivity | Unread
    wash: Wash | Unread


def find_insiders(record: Record, no_launch: Unread, wash_trips: int | None) -> Insiders:
    """`no_launch` says why, if the record has no launch."""
    opening = find_opening(record)
    groups = find_groups(record, opening.bought)
    return Insiders(
        record,
        groups,
        find_bundles(record, opening, groups, no_launch),
        dev_activity(record, record.launch) if record.launch else no_launch,
        find_wash(record, groups, wash_trips) if wash_trips else NOT_ASKED,
    )

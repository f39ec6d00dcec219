"""Runs the launch analyses on one record, which they share with its linked groups."""

from dataclasses import dataclass

from tick.domain.unread import Unread
from tick.tools.launch.rules.bundle_check import Bundles, find_bundles
from tick.tools.launch.rules.clusters import find_groups
from tick.tools.launch.rules.dev_check import DevActivity, dev_activity
from tick.tools.launch.rules.early_buyers import find_opening
from tick.tools.launch.rules.record import LaunchRecord
from tick.tools.launch.rules.wash_check import WashTrading, find_wash
from tick.tools.shared.rules.funding_graph import WalletGroups

NOT_ASKED = Unread("it was not asked for", "Ask for the full report.")


@dataclass(frozen=True)
class Insiders:
    """The measurements that the bundle, dev and wash checks judge."""

    record: LaunchRecord
    groups: WalletGroups
    bundles: Bundles
    dev: DevActivity | Unread
    wash: WashTrading | Unread


def find_insiders(record: LaunchRecord, no_launch: Unread, *, with_wash: bool) -> Insiders:
    """Run the analyses. `no_launch` is the reason to give if the record has no launch."""
    opening = find_opening(record)
    groups = find_groups(record, opening.bought)
    return Insiders(
        record,
        groups,
        find_bundles(record, opening, groups, no_launch),
        dev_activity(record, record.launch) if record.launch else no_launch,
        find_wash(record, groups) if with_wash else NOT_ASKED,
    )

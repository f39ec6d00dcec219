"""All that has been read of one token's past, and what has not."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tick.domain.figure import Source
from tick.domain.history import Funding, Launch
from tick.domain.holders import HolderKind
from tick.domain.unread import Unread
from tick.tools.launch.rules.activity import Activity

PARTLY_READ = Unread(
    "the token has more history than Tick could read in time", "Treat the rest as unchecked."
)


@dataclass(frozen=True)
class Record:
    source: Source
    supply: int
    launch: Launch | None
    activity: Activity
    gap: tuple[int, int] | None = None
    """The times between which only the events of `followed` were read."""
    why_partial: Unread = PARTLY_READ
    followed: frozenset[str] = frozenset()
    kinds: Mapping[str, HolderKind] = field(default_factory=dict)
    balances: Mapping[str, int] = field(default_factory=dict)
    funding: Mapping[str, Funding | Unread | None] = field(default_factory=dict)
    third_hops: Mapping[str, Funding | Unread | None] = field(default_factory=dict)
    """Kept apart from `funding`, as a funder this far back is no proven link."""

    @property
    def dev(self) -> str | None:
        return self.launch.deployer if self.launch else None

    @property
    def reaches_launch(self) -> bool:
        return self.gap is None or (self.launch is not None and self.gap[0] >= self.launch.time)

    @property
    def markets(self) -> set[str]:
        """Contracts whose transfers may be trades."""
        possible = {each for each, kind in self.kinds.items() if kind is HolderKind.MARKET}
        return possible - self.activity.pools

    def kind(self, address: str) -> HolderKind:
        if address in self.activity.pools:
            return HolderKind.POOL
        return self.kinds.get(address, HolderKind.WALLET)

    def stake(self, wallet: str) -> int:
        """The size of its part in this token, against which a gift to it is weighed."""
        return max(self.activity.acquired(wallet), self.balances.get(wallet, 0))

    def is_followed(self, wallet: str) -> bool:
        return self.gap is None or wallet in self.followed

    def is_explained(self, wallet: str) -> bool:
        """Its events were all read, or those that were read add up to its balance."""
        settled = self.balances.get(wallet) == self.activity.position(wallet)
        return settled or self.is_followed(wallet)

"""What each built-in public endpoint is recorded to refuse, and how fast its chain makes blocks."""

from dataclasses import dataclass, replace
from fractions import Fraction


@dataclass(frozen=True)
class Profile:
    """An endpoint's limits, where None means no limit. Depths and spans count the profile's own
    blocks."""

    block_seconds: Fraction
    first_block: int
    """The number of anvil's first block, so that the chain is about as long as the real one."""
    nitro: bool = False
    """Arbitrum's node software: its wording, `l1BlockNumber`, and logs without a time."""
    requests_per_second: int | None = None
    requests_at_once: int | None = None
    log_span: int | None = None
    log_span_with_lists: int | None = None
    """For a query with several addresses, or several values for one topic."""
    log_span_without_address: int | None = None
    max_logs: int | None = None
    max_addresses: int | None = None
    needs_address: bool = False
    log_depth: int | None = None
    """How far behind the head logs and receipts are kept."""
    state_depth: int | None = None
    traces: bool = False
    timeout_span: int | None = None
    """A log query over more blocks than this times out."""
    lag_every: int | None = None
    """One in this many requests reaches a backend that is a block behind."""

    def archive(self) -> "Profile":
        """Return the same chain with no limits."""
        return Profile(self.block_seconds, self.first_block, self.nitro, traces=True)

    def unpaced(self) -> "Profile":
        """Return the profile without its limits on rate and concurrency."""
        return replace(self, requests_per_second=None, requests_at_once=None)


ARBITRUM = Profile(
    block_seconds=Fraction(1, 4),
    first_block=540_000_000,
    nitro=True,
    log_span=10_000_000,
    log_span_with_lists=100_000,
    log_span_without_address=30_000,
    max_logs=10_000,
    state_depth=6_000,
)
ROBINHOOD = replace(
    ARBITRUM,
    block_seconds=Fraction(1, 10),
    first_block=150_000_000,
    requests_per_second=15,
    requests_at_once=4,
)
ETHEREUM = Profile(
    block_seconds=Fraction(12),
    first_block=26_000_000,
    log_span=50_000,
    max_addresses=9,
    needs_address=True,
    log_depth=7_000,
    state_depth=128,
)
BNB = replace(ETHEREUM, block_seconds=Fraction(9, 20), first_block=140_000_000)
# Its logs go further back than the other two's, and no end of them is on record.
BASE = replace(ETHEREUM, block_seconds=Fraction(2), first_block=55_000_000, log_depth=None)

PROFILES = {
    "robinhood": ROBINHOOD,
    "arbitrum": ARBITRUM,
    "ethereum": ETHEREUM,
    "base": BASE,
    "bnb": BNB,
}
"""By the name of the built-in chain."""

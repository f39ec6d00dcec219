"""The thresholds that decide what is worth reading. checks/thresholds sets them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Levels:
    young_seconds: int
    bundle_share: int
    """Percent of supply. Early buyers with less between them cannot be a finding."""
    round_trips: int
    namesake_usd: int
    namesake_depth_ratio: int

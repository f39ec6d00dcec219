"""What is checked on every chain, and the stamp that each case deserves."""

from dataclasses import dataclass
from enum import Enum

MINUTE, HOUR, DAY = 60, 3_600, 86_400
YOUNG_SECONDS, OLD_SECONDS = 30 * MINUTE, 60 * DAY


class Case(Enum):
    HONEYPOT = ("Honeypot", "token_risk", "FLAGGED")
    YOUNG_TOKEN = ("Clean token, 30 minutes", "token_risk", "LOOKS OK")
    OLD_TOKEN = ("Clean token, 60 days", "token_risk", "LOOKS OK")
    FRESH_APPROVAL = ("Approval to a thief, 1 minute", "wallet_risk", "FLAGGED")
    OLD_APPROVAL = ("Approval to a thief, 60 days", "wallet_risk", "FLAGGED")
    CLEAN_WALLET = ("Clean wallet", "wallet_risk", "LOOKS OK")

    def __init__(self, heading: str, tool: str, stamp: str) -> None:
        self.heading, self.tool, self.stamp = heading, tool, stamp


@dataclass(frozen=True)
class EndpointSubject:
    case: Case
    address: str
    venue: str = ""


def buying_times(age: int) -> list[int]:
    """Return the seconds from a launch to each buy. Six are in the first minute, and the rest are
    spread until five minutes before the check."""
    first, last, later = 2 * MINUTE, age - 5 * MINUTE, 24
    spread = (first + (last - first) * number // (later - 1) for number in range(later))
    return [*range(5, MINUTE, 10), *spread]

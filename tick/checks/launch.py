"""The checks on a token's launch. Tick does not read launches, so they are always unknown:
most rugs are dumps, and no token is cleared without them."""

from tick.domain.check import Check, CheckKind
from tick.domain.unread import UNSUPPORTED

BUNDLE = CheckKind(
    "bundle",
    "bundled buying",
    "What linked early buyers hold or have sold. Not read yet, so always unknown.",
    topic=r"bundl\w+|snip(er|ers|ed|ing)|insiders?|fair(ly)? launch\w*"
    r"|(linked|early) (wallet|buyer)s",
)
DEV = CheckKind(
    "dev",
    "dev activity",
    "What the deployer holds or has sold. Not read yet, so always unknown.",
    topic=r"devs?|developers?|deployer|creator|founders?|team",
)


def check_launch() -> list[Check]:
    return [BUNDLE.unknown(UNSUPPORTED), DEV.unknown(UNSUPPORTED)]

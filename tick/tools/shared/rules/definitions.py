"""What the rules mean by their words. The levels at which they warn are in checks/thresholds."""

from decimal import Decimal

DAY = 86_400
# Bots and insiders buy within this; people who have only just heard of the token do not.
OPENING_SECONDS = 60
# Percent of supply. The opening starts once outsiders have bought this much, so that a token
# buy cannot start the clock ahead of the real ones.
OPENING_SHARE = Decimal("0.1")
# Percent of supply. Anyone can send this much to anyone at almost no cost.
DUST_SHARE = Decimal("0.01")
DUST_USD = 1
# With this many counterparties in one token, an address is a service or an airdrop.
HUB_COUNTERPARTIES = 20
# Percent of supply. An airdrop gives each less; a holding split over wallets gives each more.
AIRDROP_SHARE = Decimal("0.25")
# Percent of a holding. To tie a holder to others, a stranger has to give away this much of it.
MATERIAL = 10
# Percent of supply. A contract with less is not worth a wait to learn whether it is a market.
MARKET_SHARE = 5
# One other wallet may be cold storage. This many hide a holding.
SPLIT_WALLETS = 3
# A wallet that got its first money this shortly before it acted was made for the purpose.
FRESH_SECONDS = 3 * DAY
# A script's withdrawals come within minutes of each other, in amounts a few percent apart. Two
# strangers' often do; a third makes it a pattern.
ALIKE_SECONDS, ALIKE_PERCENT, ALIKE_WALLETS = 300, 15, 3
# Percent of its first money. A wallet that pays this much to one other only passed it through.
PASSED_ON = 50
# The range of a round trip's gain, in percent, in which it only paid fees, tax and slippage.
FLAT_GAIN = (-12, 4)
# A trader's round trips come out flat by chance now and then. With fewer than this many, they
# must also all cost the same, to within these percentage points, as fees alone would make them.
MANY_ROUND_TRIPS = 10
STEADY_GAIN = Decimal("1.5")


def part_of(amount: int, percent: Decimal | int) -> int:
    return int(amount * Decimal(percent) / 100)

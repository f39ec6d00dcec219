"""Where a market's figure becomes a warning."""

from datetime import timedelta

from tick.tools.shared.rules.declaration import Threshold

# The band in which exchanges' depth is usually compared.
DEPTH_BAND_PERCENT = 2
# Below this, closing a few thousand dollars of margin at high leverage runs through the band.
THIN_BOOK_USD = 50_000
# Funding holds a healthy mark within a fraction of a percent, and liquidations follow the mark.
ORACLE_GAP = Threshold("gap to the oracle", caution=1, high=5)
# A large coin moves the first in a bad day, and the second in a bad hour.
LIQUIDATION_CAUTION_PERCENT = 10
LIQUIDATION_HIGH_PERCENT = 3
# A feed may lag by half a percent and a pool's fee add one more; beyond that the peg is loose.
PREMIUM = Threshold("premium", caution=2, high=10)
# Chainlink's stock feeds update at least daily, on trading days.
STALE_FEED = timedelta(hours=25)
# An issuer's quote is remade every few seconds while its service works.
STALE_SHARE_PRICE = timedelta(minutes=15)
# Past the first a smaller trade is plainly cheaper; past the second the pool is too shallow.
PRICE_IMPACT = Threshold("price impact", caution=3, high=10)

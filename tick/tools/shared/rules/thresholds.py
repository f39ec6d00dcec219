"""Where a figure becomes a warning. Each is also a figure that an answer can cite."""

from tick.domain.figure import METHOD, Figure
from tick.domain.power import HIGH_TAX
from tick.tools.shared.rules import definitions
from tick.tools.shared.rules.declaration import Threshold
from tick.tools.shared.rules.levels import Levels

# Two pool fees and a small tax stay under the first; past the second a trade cannot pay.
ROUND_TRIP_LOSS = Threshold("round-trip loss", caution=8, high=30)
# Ten percent is a common trap setting, so the limit itself is high.
TAX = Threshold("tax", caution=1, high=HIGH_TAX, high_includes_limit=True)
# With a majority, ten owners set the price.
CONCENTRATION = Threshold("top 10 share", caution=50, high=80)
# Below this, an ordinary sale moves the price by several percent.
THIN_LIQUIDITY_USD = 10_000
# One actor with a tenth can sink the price; with a quarter it is the market.
BUNDLE = Threshold("bundle share", caution=10, high=25)
# A dev's stake of a few percent is customary; past a tenth its exit ends the token.
DEV_HELD = Threshold("dev holding", caution=10, high=30)
# Small sales pay for running a project; past these the dev is cashing out.
DEV_SOLD = Threshold("dev sales", caution=2, high=10)
# Some churn is in every market; past the second most of the volume is show.
WASH = Threshold("wash share", caution=25, high=60)
# One or two are a change of mind.
WASH_ROUND_TRIPS = 3
# Nearly all dumps happen within days of a launch; after a month the holders tell more.
YOUNG_DAYS = 30
YOUNG_SECONDS = YOUNG_DAYS * definitions.DAY
# With less in its pools, nobody is trading a token any more.
FADED_LIQUIDITY_USD = 1_000

LEVELS = Levels(
    young_seconds=YOUNG_SECONDS,
    bundle_share=BUNDLE.caution,
    round_trips=WASH_ROUND_TRIPS,
    # Symbols are shared all the time. Only a well-established token has a claim to one.
    namesake_usd=100_000,
    namesake_depth_ratio=10,
)


def method_figures() -> dict[str, Figure]:
    figures = {
        "liquidity_caution": Figure.usd("Liquidity caution level", THIN_LIQUIDITY_USD, METHOD),
        "young_age": Figure.duration("Age up to which a token is young", YOUNG_SECONDS, METHOD),
        "opening": Figure.duration("Length of the opening", definitions.OPENING_SECONDS, METHOD),
        "wash_round_trips": Figure.count("Round trips that make wash", WASH_ROUND_TRIPS, METHOD),
    }
    shares = {
        "round_trip_loss": ROUND_TRIP_LOSS,
        "tax": TAX,
        "top10_share": CONCENTRATION,
        "bundle_share": BUNDLE,
        "dev_held": DEV_HELD,
        "dev_sold": DEV_SOLD,
        "wash_share": WASH,
    }
    for key, threshold in shares.items():
        for level, value in (("caution", threshold.caution), ("high", threshold.high)):
            label = f"{threshold.label.capitalize()} {level} level"
            figures[f"{key}_{level}"] = Figure.percent(label, value, METHOD)
    return figures

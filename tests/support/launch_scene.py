"""Small launches on the generator's synthetic chain."""

from decimal import Decimal

from evals.launches.fixture import COIN, SUPPLY, LaunchFixture, percent
from evals.launches.reader import FixtureReader
from tests.support.wording import assert_well_formed
from tick.domain.unread import UnreadableError


class Scene(LaunchFixture):
    def __init__(self, kept=0, coins=500):
        super().__init__()
        self.dev = self.wallet(self.wallet())
        self.create(self.dev)
        self.open_pool(self.dev, SUPPLY - percent(kept), coins * COIN)

    def buyers(self, *shares, funder=None):
        wallets = [self.wallet(funder) for _ in shares]
        for wallet, share in zip(wallets, shares, strict=True):
            self.buy(wallet, percent(share))
        return wallets

    def give(self, sender, recipient, share):
        self.transfer(sender, recipient, percent(share))
        return recipient


def failing(*reads):
    """A paper chain on which these reads fail."""

    async def fail(*_):
        raise UnreadableError("the RPC node is failing")

    return type("Failing", (FixtureReader,), dict.fromkeys(reads, fail))


async def run(tool, scene, paper=FixtureReader, **options):
    result = await paper(scene, **options).run(tool)
    assert_well_formed(result)
    return result


async def judged(check_id, scene, paper=FixtureReader, **options):
    """The check's outcome in a word, and its result's figures."""
    result = await run(f"{check_id}_check", scene, paper, **options)
    (check,) = result.checks
    assert result.headline.text == check.summary
    assert result.stamp == {"high": "FLAGGED", "caution": "CAREFUL", None: None}[check.severity]
    numbers = {k: f.value for k, f in result.figures.items() if f.unit in ("percent", "count")}
    return check.severity or check.status, {k: round(Decimal(v), 2) for k, v in numbers.items()}

"""Seeded launches. It imports none of Tick's rules: the truth is what each actor was told to do,
against the published caution levels."""

from dataclasses import dataclass
from random import Random

from evals.launches import insiders, public
from evals.launches.fixture import COIN, SUPPLY, LaunchFixture, percent
from evals.launches.timeline import Timeline
from tick.domain.history import Trade


@dataclass(frozen=True)
class Case:
    fixture: LaunchFixture
    truth: dict[str, bool]
    tactics: dict[str, str]


def launch(seed: int) -> Case:
    random, fixture = Random(seed), LaunchFixture()
    timeline = Timeline(
        random, fixture, fixture.wallet(fixture.wallet()), random.choice([1, 3, 12]) * 3_600
    )
    _open(timeline)
    people = random.randint(15, 160)
    public.crowd(timeline, people)
    _bystanders(timeline)
    if share := _size(timeline, 0.35, (11, 45), 0.15, (3, 9.5)):
        insiders.bundler(timeline, share)
    if share := _size(timeline, 0.3, (0.8, 6), 0.15, (0.05, 0.3)):
        insiders.washer(timeline, percent(share * (30 + people / 3)))
    timeline.play()
    volume = sum(event.amount for event in fixture.events if isinstance(event, Trade))
    truth = {
        # An exchange makes no link, so its customers are pointed out and never warned of.
        "bundle": timeline.bundled > percent(10) and timeline.tactics["bundle"] != "exchange only",
        "bundle, or funded alike": timeline.bundled > percent(10),
        # The check is defined on the dev and whoever it sent tokens to. The second reading is
        # stricter: there, a warning that rests on its airdrop's sellers is a false alarm.
        "dev exit": timeline.dev_exit + timeline.gifts_sold > percent(2),
        "dev exit, airdrop aside": timeline.dev_exit > percent(2),
        "wash": timeline.washed * 4 > volume,
    }
    return Case(fixture, truth, timeline.tactics)


def _size(
    timeline: Timeline,
    often: float,
    big: tuple[float, float],
    near: float,
    small: tuple[float, float],
) -> float:
    """Draw the size of a real case, a near miss or nothing."""
    roll = timeline.random.random()
    return timeline.random.uniform(*(big if roll < often else small)) if roll < often + near else 0


def _open(timeline: Timeline) -> None:
    fixture, random, dev = timeline.fixture, timeline.random, timeline.dev
    sold = percent(_size(timeline, 0.35, (2.3, 20), 0.2, (0.3, 1.9)))
    parked = percent(random.uniform(3, 12)) if timeline.chance(0.35) else 0
    given = percent(random.uniform(0.2, 3)) if timeline.chance(0.2) else 0
    second = percent(random.uniform(8, 20)) if timeline.chance(0.35) else 0
    kept = sold + parked + given + percent(random.uniform(0, 4))
    coins, fee = random.randint(30, 400) * COIN, random.choice([25, 30, 100, 125])
    fixture.create(dev)
    # On a curve the dev buys its share; with a pool it keeps it from the mint.
    on_curve = timeline.chance(0.5)
    pooled = SUPPLY - second - (0 if on_curve else kept)
    main = fixture.open_pool(dev, pooled, coins, fee)
    if on_curve:
        fixture.buy(dev, kept)
    if second:
        fixture.open_pool(dev, second, second * main.coins // main.tokens, fee)
        public.arbitrageur(timeline)
    if sold:
        insiders.dev_seller(timeline, sold)
    if parked:
        insiders.dev_housekeeping(timeline, parked)
    if given:
        public.airdrop(timeline, dev, given, [timeline.stranger()])


def _bystanders(timeline: Timeline) -> None:
    if timeline.chance(0.7):
        snipers = public.snipers(timeline, timeline.random.uniform(2, 28))
        if timeline.chance(0.4):
            public.framer(timeline, snipers)
    if timeline.chance(0.25):
        public.friends(timeline, timeline.random.uniform(2, 15))
    if timeline.chance(0.25):
        public.sandwicher(timeline)
    for _ in range(timeline.random.choice([0, 0, 1, 2, 4])):
        public.scalper(timeline)

"""Seeded launches. It imports none of Tick's rules: the truth is what each actor was told to do,
against the published caution levels."""

from dataclasses import dataclass
from random import Random

from evals.launches import insiders, public
from evals.launches.script import Script
from evals.launches.world import COIN, SUPPLY, World, percent
from tick.domain.history import Trade


@dataclass(frozen=True)
class Case:
    world: World
    truth: dict[str, bool]
    tactics: dict[str, str]


def launch(seed: int) -> Case:
    random, world = Random(seed), World()
    script = Script(random, world, world.wallet(world.wallet()), random.choice([1, 3, 12]) * 3_600)
    _open(script)
    people = random.randint(15, 160)
    public.crowd(script, people)
    _bystanders(script)
    if share := _size(script, 0.35, (11, 45), 0.15, (3, 9.5)):
        insiders.bundler(script, share)
    if share := _size(script, 0.3, (0.8, 6), 0.15, (0.05, 0.3)):
        insiders.washer(script, percent(share * (30 + people / 3)))
    script.play()
    volume = sum(event.amount for event in world.events if isinstance(event, Trade))
    truth = {
        # An exchange makes no link, so its customers are pointed out and never warned of.
        "bundle": script.bundled > percent(10) and script.tactics["bundle"] != "exchange only",
        "bundle, or funded alike": script.bundled > percent(10),
        # The check is defined on the dev and whoever it sent tokens to. The second reading is
        # stricter: there, a warning that rests on its airdrop's sellers is a false alarm.
        "dev exit": script.dev_exit + script.gifts_sold > percent(2),
        "dev exit, airdrop aside": script.dev_exit > percent(2),
        "wash": script.washed * 4 > volume,
    }
    return Case(world, truth, script.tactics)


def _size(
    script: Script, often: float, big: tuple[float, float], near: float, small: tuple[float, float]
) -> float:
    """A real case, a near miss or nothing."""
    roll = script.random.random()
    return script.random.uniform(*(big if roll < often else small)) if roll < often + near else 0


def _open(script: Script) -> None:
    world, random, dev = script.world, script.random, script.dev
    sold = percent(_size(script, 0.35, (2.3, 20), 0.2, (0.3, 1.9)))
    parked = percent(random.uniform(3, 12)) if script.chance(0.35) else 0
    given = percent(random.uniform(0.2, 3)) if script.chance(0.2) else 0
    second = percent(random.uniform(8, 20)) if script.chance(0.35) else 0
    kept = sold + parked + given + percent(random.uniform(0, 4))
    coins, fee = random.randint(30, 400) * COIN, random.choice([25, 30, 100, 125])
    world.create(dev)
    # On a curve the dev buys its share; with a pool it keeps it from the mint.
    on_curve = script.chance(0.5)
    pooled = SUPPLY - second - (0 if on_curve else kept)
    main = world.open_pool(dev, pooled, coins, fee)
    if on_curve:
        world.buy(dev, kept)
    if second:
        world.open_pool(dev, second, second * main.coins // main.tokens, fee)
        public.arbitrageur(script)
    if sold:
        insiders.dev_seller(script, sold)
    if parked:
        insiders.dev_housekeeping(script, parked)
    if given:
        public.airdrop(script, dev, given, [script.stranger()])


def _bystanders(script: Script) -> None:
    if script.chance(0.7):
        snipers = public.snipers(script, script.random.uniform(2, 28))
        if script.chance(0.4):
            public.framer(script, snipers)
    if script.chance(0.25):
        public.friends(script, script.random.uniform(2, 15))
    if script.chance(0.25):
        public.sandwicher(script)
    for _ in range(script.random.choice([0, 0, 1, 2, 4])):
        public.scalper(script)

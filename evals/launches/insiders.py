"""Actors who cheat, or nearly do. Each writes down what it was told to do."""

from collections.abc import Iterator

from evals.launches.fixture import percent
from evals.launches.timeline import Part, Timeline
from tick.domain.holders import HolderKind

# The last leaves no trace that Tick looks for, and is there to be missed.
_BUNDLES = {
    "dev funds": 20,
    "dev funds many": 8,
    "one funder": 16,
    "stablecoin": 10,
    "two hops": 16,
    "dev's funder": 8,
    "one transaction": 10,
    "consolidates": 12,
    "three hops": 8,
    "more hops": 4,
    "exchange only": 12,
    "aged wallets": 2,
}
_EXITS = {"direct": 30, "second wallet": 25, "chain": 15, "fan": 20, "exchange": 10}
_WASHES = {"same block": 25, "solo": 25, "hand over": 25, "from stock": 15, "swarm": 10}


def bundler(timeline: Timeline, share: float) -> None:
    fixture, random = timeline.fixture, timeline.random
    tactic = timeline.tactics["bundle"] = timeline.pick(_BUNDLES)
    size = random.randint(22, 45) if tactic == "dev funds many" else random.randint(2, 14)
    boss, collector = fixture.wallet(), fixture.wallet()
    together = fixture.transaction() if tactic == "one transaction" else None
    spread = 0 if together else random.choice([0, 0, 5, 40])

    def part(wallet: str, amount: int) -> Part:
        got = fixture.buy(wallet, amount, together=together)
        timeline.bundled += got
        yield timeline.later()
        if tactic == "consolidates":
            fixture.transfer(wallet, collector, got)
            wallet = collector
            yield timeline.later()
        if timeline.chance(0.5):
            fixture.sell(wallet, got * random.randint(3, 10) // 10)

    if tactic == "dev funds many":
        fixture.busy.add(timeline.dev)
    withdrawn = _withdrawals(timeline)
    for amount in timeline.split(percent(share), size):
        wallet = next(withdrawn) if tactic == "exchange only" else _funded(timeline, tactic, boss)
        timeline.cast(part(wallet, amount), random.randint(0, spread))


def _withdrawals(timeline: Timeline) -> Iterator[str]:
    """Generate consecutive withdrawals, timed as by a bot or by hand, with slightly varied
    amounts."""
    random, fixture = timeline.random, timeline.fixture
    usd, age = random.randint(100, 3_000), random.randint(3_600, 2 * 86_400)
    pause, jitter = random.choice([5, 60, 200]), random.choice([0, 3, 10])
    while True:
        age -= random.randint(0, pause)
        varied = usd * random.randint(100 - jitter, 100 + jitter) // 100
        yield fixture.wallet(random.choice([fixture.exchange, fixture.bridge]), usd=varied, age=age)


def _funded(timeline: Timeline, tactic: str, boss: str) -> str:
    fixture = timeline.fixture
    match tactic:
        case "dev funds" | "dev funds many":
            return fixture.wallet(timeline.dev)
        case "one funder":
            return fixture.wallet(boss)
        case "stablecoin":
            return fixture.wallet(boss, asset="dollar")
        case "two hops":
            return fixture.wallet(fixture.wallet(boss))
        case "three hops" | "more hops":
            hops = 3 if tactic == "three hops" else timeline.random.randint(4, 6)
            return timeline.relayed(boss, hops, timeline.random.randint(100, 3_000))
        case "dev's funder":
            return fixture.wallet(fixture.funding[timeline.dev].funder)
    return fixture.wallet()


def dev_seller(timeline: Timeline, amount: int) -> None:
    fixture = timeline.fixture
    tactic = timeline.tactics["dev"] = timeline.pick(_EXITS)
    hops = {"direct": 0, "chain": timeline.random.randint(2, 4)}.get(tactic, 1)

    def part(amount: int) -> Part:
        holder = timeline.dev
        for _ in range(hops):
            sender, holder = holder, timeline.stranger()
            fixture.transfer(sender, holder, amount)
            yield timeline.random.randint(1, 600)
        for piece in timeline.split(amount, timeline.random.randint(1, 4)):
            if tactic == "exchange":
                fixture.transfer(holder, fixture.exchange, piece)
            else:
                fixture.sell(holder, piece)
            timeline.dev_exit += piece
            yield timeline.random.randint(1, 300)

    for piece in timeline.split(amount, timeline.random.randint(4, 30) if tactic == "fan" else 1):
        timeline.cast(part(piece), timeline.later())


def dev_housekeeping(timeline: Timeline, amount: int) -> None:
    """The dev gives up tokens without selling any."""
    fixture = timeline.fixture

    def part() -> Part:
        match timeline.pick({"burn": 1, "lock": 1, "pool": 1, "cold": 1}):
            case "burn":
                fixture.transfer(timeline.dev, None, amount)
            case "lock":
                fixture.transfer(timeline.dev, fixture.address(HolderKind.LOCKER), amount)
            case "pool":
                main = fixture.pools[0]
                fixture.open_pool(timeline.dev, amount, amount * main.coins // main.tokens)
            case "cold":
                fixture.transfer(timeline.dev, fixture.wallet(timeline.dev), amount)
        yield 0

    timeline.cast(part(), timeline.later())


def washer(timeline: Timeline, volume: int) -> None:
    fixture, random = timeline.fixture, timeline.random
    tactic = timeline.tactics["wash"] = timeline.pick(_WASHES)
    boss = fixture.wallet()
    size = {"same block": 1, "solo": random.randint(1, 4), "swarm": random.randint(8, 14)}
    ring = [fixture.wallet(boss) for _ in range(size.get(tactic, random.randint(2, 5)))]
    trips = max(random.randint(12, 40), volume // percent(4))
    lots = timeline.split(volume // 2, trips)

    def part() -> Part:
        for wallet in ring if tactic == "from stock" else ():
            fixture.buy(wallet, max(lots))
        for turn, lot in enumerate(lots):
            buyer = seller = ring[turn % len(ring)]
            got = fixture.buy(buyer, lot)
            if tactic != "same block":
                yield random.randint(1, 90)
            if tactic == "hand over":
                seller = ring[(turn + 1) % len(ring)]
                fixture.transfer(buyer, seller, got)
            elif tactic == "from stock":
                seller = max(set(ring) - {buyer}, key=lambda each: (fixture.balances[each], each))
            back = min(got * random.randint(97, 100) // 100, fixture.balances[seller])
            for piece in timeline.split(back, random.choice([1, 1, 2])):
                fixture.sell(seller, piece)
            timeline.washed += got + back
            yield random.randint(1, max(2, timeline.length // trips))

    timeline.cast(part(), random.randint(120, 600))

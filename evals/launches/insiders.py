"""Actors who cheat, or nearly do. Each writes down what it was told to do."""

from collections.abc import Iterator

from evals.launches.script import Part, Script
from evals.launches.world import percent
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


def bundler(script: Script, share: float) -> None:
    world, random = script.world, script.random
    tactic = script.tactics["bundle"] = script.pick(_BUNDLES)
    size = random.randint(22, 45) if tactic == "dev funds many" else random.randint(2, 14)
    boss, collector = world.wallet(), world.wallet()
    together = world.transaction() if tactic == "one transaction" else None
    spread = 0 if together else random.choice([0, 0, 5, 40])

    def part(wallet: str, amount: int) -> Part:
        got = world.buy(wallet, amount, together=together)
        script.bundled += got
        yield script.later()
        if tactic == "consolidates":
            world.transfer(wallet, collector, got)
            wallet = collector
            yield script.later()
        if script.chance(0.5):
            world.sell(wallet, got * random.randint(3, 10) // 10)

    if tactic == "dev funds many":
        world.busy.add(script.dev)
    withdrawn = _withdrawals(script)
    for amount in script.split(percent(share), size):
        wallet = next(withdrawn) if tactic == "exchange only" else _funded(script, tactic, boss)
        script.cast(part(wallet, amount), random.randint(0, spread))


def _withdrawals(script: Script) -> Iterator[str]:
    """One after another, by a script or by hand, with the amount varied a little."""
    random, world = script.random, script.world
    usd, age = random.randint(100, 3_000), random.randint(3_600, 2 * 86_400)
    pause, jitter = random.choice([5, 60, 200]), random.choice([0, 3, 10])
    while True:
        age -= random.randint(0, pause)
        varied = usd * random.randint(100 - jitter, 100 + jitter) // 100
        yield world.wallet(random.choice([world.exchange, world.bridge]), usd=varied, age=age)


def _funded(script: Script, tactic: str, boss: str) -> str:
    world = script.world
    match tactic:
        case "dev funds" | "dev funds many":
            return world.wallet(script.dev)
        case "one funder":
            return world.wallet(boss)
        case "stablecoin":
            return world.wallet(boss, asset="dollar")
        case "two hops":
            return world.wallet(world.wallet(boss))
        case "three hops" | "more hops":
            hops = 3 if tactic == "three hops" else script.random.randint(4, 6)
            return script.relayed(boss, hops, script.random.randint(100, 3_000))
        case "dev's funder":
            return world.wallet(world.funding[script.dev].funder)
    return world.wallet()


def dev_seller(script: Script, amount: int) -> None:
    world = script.world
    tactic = script.tactics["dev"] = script.pick(_EXITS)
    hops = {"direct": 0, "chain": script.random.randint(2, 4)}.get(tactic, 1)

    def part(amount: int) -> Part:
        holder = script.dev
        for _ in range(hops):
            sender, holder = holder, script.stranger()
            world.transfer(sender, holder, amount)
            yield script.random.randint(1, 600)
        for piece in script.split(amount, script.random.randint(1, 4)):
            if tactic == "exchange":
                world.transfer(holder, world.exchange, piece)
            else:
                world.sell(holder, piece)
            script.dev_exit += piece
            yield script.random.randint(1, 300)

    for piece in script.split(amount, script.random.randint(4, 30) if tactic == "fan" else 1):
        script.cast(part(piece), script.later())


def dev_housekeeping(script: Script, amount: int) -> None:
    """Gives up tokens without selling any."""
    world = script.world

    def part() -> Part:
        match script.pick({"burn": 1, "lock": 1, "pool": 1, "cold": 1}):
            case "burn":
                world.transfer(script.dev, None, amount)
            case "lock":
                world.transfer(script.dev, world.address(HolderKind.LOCKER), amount)
            case "pool":
                main = world.pools[0]
                world.open_pool(script.dev, amount, amount * main.coins // main.tokens)
            case "cold":
                world.transfer(script.dev, world.wallet(script.dev), amount)
        yield 0

    script.cast(part(), script.later())


def washer(script: Script, volume: int) -> None:
    world, random = script.world, script.random
    tactic = script.tactics["wash"] = script.pick(_WASHES)
    boss = world.wallet()
    size = {"same block": 1, "solo": random.randint(1, 4), "swarm": random.randint(8, 14)}
    ring = [world.wallet(boss) for _ in range(size.get(tactic, random.randint(2, 5)))]
    trips = max(random.randint(12, 40), volume // percent(4))
    lots = script.split(volume // 2, trips)

    def part() -> Part:
        for wallet in ring if tactic == "from stock" else ():
            world.buy(wallet, max(lots))
        for turn, lot in enumerate(lots):
            buyer = seller = ring[turn % len(ring)]
            got = world.buy(buyer, lot)
            if tactic != "same block":
                yield random.randint(1, 90)
            if tactic == "hand over":
                seller = ring[(turn + 1) % len(ring)]
                world.transfer(buyer, seller, got)
            elif tactic == "from stock":
                seller = max(set(ring) - {buyer}, key=lambda each: (world.balances[each], each))
            back = min(got * random.randint(97, 100) // 100, world.balances[seller])
            for piece in script.split(back, random.choice([1, 1, 2])):
                world.sell(seller, piece)
            script.washed += got + back
            yield random.randint(1, max(2, script.length // trips))

    script.cast(part(), random.randint(120, 600))

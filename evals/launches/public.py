"""Actors who do nothing wrong, many of them in ways that look suspicious."""

from evals.launches.script import Part, Script
from evals.launches.world import percent


def crowd(script: Script, people: int) -> None:
    world, random = script.world, script.random

    def person(wallet: str) -> Part:
        got = world.buy(wallet, percent(min(random.lognormvariate(-1.9, 0.9), 2)))
        yield script.later()
        match script.pick({"holds": 40, "sells": 30, "trims": 15, "moves": 8, "deposits": 7}):
            case "sells":
                world.sell(wallet, got)
            case "trims":
                world.sell(wallet, got // 3)
            case "moves":
                world.transfer(wallet, script.stranger(), got)
            case "deposits":
                world.transfer(wallet, world.exchange, got)
                yield script.later()
                world.transfer(world.exchange, script.stranger(), got // 2)

    for _ in range(people):
        script.cast(person(script.stranger()), random.randint(3, script.length))


def snipers(script: Script, share: float) -> list[str]:
    """Half of the time they all withdrew from one exchange."""
    world, one_exchange = script.world, script.chance(0.5)

    def sniper(wallet: str, amount: int) -> Part:
        got = world.buy(wallet, amount)
        yield script.random.randint(5, script.length)
        if script.chance(0.3):
            world.transfer(wallet, world.exchange, got)
        elif script.chance(0.6):
            world.sell(wallet, got)

    amounts = script.split(percent(share), script.random.randint(2, 18))
    wallets = [_snipers_wallet(script, one_exchange) for _ in amounts]
    for wallet, amount in zip(wallets, amounts, strict=True):
        script.cast(sniper(wallet, amount), script.random.choice([0, 0, 1, 20]))
    return wallets


def _snipers_wallet(script: Script, one_exchange: bool) -> str:
    """Some hide their main wallet behind a fresh one or two."""
    if script.chance(0.1):
        hops, usd = script.random.randint(1, 3), script.random.randint(100, 3_000)
        return script.relayed(script.stranger(), hops, usd)
    return script.customer(script.world.exchange) if one_exchange else script.stranger()


def friends(script: Script, share: float) -> None:
    """Wallets with one funder that buy long after the opening."""
    funder = script.stranger()

    def friend(amount: int) -> Part:
        script.world.buy(script.world.wallet(funder), amount)
        yield 0

    for amount in script.split(percent(share), script.random.randint(2, 6)):
        script.cast(friend(amount), script.random.randint(script.length // 2, script.length))


def airdrop(script: Script, sender: str, total: int, chosen: list[str]) -> None:
    """To some wallets that were chosen, as a framer would, and to strangers, who may sell."""
    world = script.world
    recipients = [*chosen, *(script.stranger() for _ in range(script.random.randint(0, 60)))]

    def gift(recipient: str, amount: int) -> Part:
        world.transfer(sender, recipient, amount)
        yield script.later()
        if recipient not in chosen and script.chance(0.4):
            world.sell(recipient, amount)
            script.gifts_sold += amount if sender == script.dev else 0

    start = script.later()
    for recipient, amount in zip(recipients, script.split(total, len(recipients)), strict=True):
        script.cast(gift(recipient, amount), start)


def framer(script: Script, victims: list[str]) -> None:
    """Buys early, then showers the snipers, their funders and the dev with gifts."""
    world, wallet = script.world, script.stranger()
    funders = [world.funding[victim].funder for victim in victims]

    def part() -> Part:
        got = world.buy(wallet, percent(script.random.uniform(0.05, 1)))
        airdrop(script, wallet, got, [*victims, *funders, script.dev])
        yield 0

    script.cast(part(), script.random.randint(0, 30))


def scalper(script: Script) -> None:
    """In and out many times, selling when the price has moved or patience runs out."""
    world, random, wallet = script.world, script.random, script.stranger()

    def price() -> float:
        return world.pools[0].coins / world.pools[0].tokens

    def part() -> Part:
        for _ in range(random.randint(2, 7)):
            got = world.buy(wallet, percent(random.uniform(0.2, 1.2)))
            entry = price()
            for _ in range(random.randint(5, 40)):
                yield script.length // 100
                if not 0.85 < price() / entry < 1.1:
                    break
            world.sell(wallet, got)
            yield random.randint(10, script.length // 10)

    script.cast(part(), script.later() // 2)


def arbitrageur(script: Script) -> None:
    """Levels the first two pools in one transaction whenever that pays."""
    world, wallet = script.world, script.stranger()

    def part() -> Part:
        for _ in range(150):
            yield script.length // 75
            prices = [pool.coins / pool.tokens for pool in world.pools[:2]]
            cheap = prices.index(min(prices))
            edge = max(prices) / min(prices) - 1 - world.pools[0].fee_bps / 4_000
            if edge > 0.002:
                size = int(min(pool.tokens for pool in world.pools[:2]) * min(edge, 0.5) / 5)
                together = world.transaction()
                world.sell(wallet, world.buy(wallet, size, cheap, together), 1 - cheap, together)

    script.cast(part(), 70)


def sandwicher(script: Script) -> None:
    """Buys before a large buyer and sells right after, in one block, if that pays."""
    world, wallet = script.world, script.stranger()

    def part() -> Part:
        for _ in range(script.random.randint(4, 10)):
            pool, victim = world.pools[0], script.stranger()
            got = world.buy(wallet, percent(script.random.uniform(1, 4)))
            taken = world.buy(victim, pool.tokens * (2 * pool.fee_bps + 40) // 10_000)
            world.sell(wallet, got)
            yield script.later() // 10
            world.sell(victim, taken)

    script.cast(part(), script.later())

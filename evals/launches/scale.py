"""`python -m evals.launches.scale`: time and memory for a token with a million transfers, all
handed to the tools at once, which no chain reader does."""

import asyncio
import resource
import sys
import time
from random import Random

import click

from evals.launches import insiders
from evals.launches.reader import Paper
from evals.launches.script import Script
from evals.launches.world import COIN, SUPPLY, World, percent


def busy_world(holders: int, events: int) -> World:
    """A bundled launch, then holders who trade a fifth of the time and else pay each other."""
    random, world = Random(0), World()
    script = Script(random, world, world.wallet(), 600)
    world.create(script.dev)
    world.open_pool(script.dev, SUPPLY - percent(5), 10_000 * COIN)
    insiders.bundler(script, 20)
    script.play()
    people = [world.address() for _ in range(holders)]
    for person in people:
        world.buy(person, percent(40) // holders)
    for person in random.sample(people, holders // 100):
        world.transfer(script.dev, person, percent(4) // (holders // 100))
    while len(world.events) < events:
        if len(world.events) % 10 == 0:
            world.wait(1)
        sender, roll = random.choice(people), random.random()
        amount = world.balances[sender] // 4
        if roll < 0.1:
            world.sell(sender, amount)
        elif roll < 0.2:
            world.buy(sender, amount)
        else:
            world.transfer(sender, random.choice(people), amount)
    return world


async def _measure(world: World, tool: str) -> None:
    started = beat = time.perf_counter()
    running, stall = asyncio.create_task(Paper(world).run(tool)), 0.0
    while not running.done():
        await asyncio.wait([running], timeout=0.01)
        stall, beat = max(stall, time.perf_counter() - beat), time.perf_counter()
    size = len(running.result().model_dump_json()) // 1024
    click.echo(
        f"{tool}: {beat - started:.2f} s, longest stall of the event loop {stall * 1000:.0f} ms, "
        f"result {size} KB, peak memory {_peak_megabytes()} MB"
    )


def _peak_megabytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak // (2**20 if sys.platform == "darwin" else 2**10)


@click.command()
@click.option("--holders", default=100_000)
@click.option("--events", default=1_000_000)
def main(holders: int, events: int) -> None:
    world = busy_world(holders, events)
    click.echo(f"{holders:,} holders, {len(world.events):,} events: {_peak_megabytes()} MB")
    for tool in ("token_risk", "token_report"):
        asyncio.run(_measure(world, tool))


if __name__ == "__main__":
    main()

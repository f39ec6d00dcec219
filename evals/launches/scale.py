"""`python -m evals.launches.scale`: time and memory for a token with a million transfers, all
handed to the tools at once, which no chain reader does."""

import asyncio
import resource
import sys
import time
from random import Random

import click

from evals.launches import insiders
from evals.launches.fixture import COIN, SUPPLY, LaunchFixture, percent
from evals.launches.reader import FixtureReader
from evals.launches.timeline import Timeline


def busy_launch(holders: int, events: int) -> LaunchFixture:
    """A bundled launch, then holders who trade a fifth of the time and else pay each other."""
    random, fixture = Random(0), LaunchFixture()
    timeline = Timeline(random, fixture, fixture.wallet(), 600)
    fixture.create(timeline.dev)
    fixture.open_pool(timeline.dev, SUPPLY - percent(5), 10_000 * COIN)
    insiders.bundler(timeline, 20)
    timeline.play()
    people = [fixture.address() for _ in range(holders)]
    for person in people:
        fixture.buy(person, percent(40) // holders)
    for person in random.sample(people, holders // 100):
        fixture.transfer(timeline.dev, person, percent(4) // (holders // 100))
    while len(fixture.events) < events:
        if len(fixture.events) % 10 == 0:
            fixture.wait(1)
        sender, roll = random.choice(people), random.random()
        amount = fixture.balances[sender] // 4
        if roll < 0.1:
            fixture.sell(sender, amount)
        elif roll < 0.2:
            fixture.buy(sender, amount)
        else:
            fixture.transfer(sender, random.choice(people), amount)
    return fixture


async def _measure(fixture: LaunchFixture, tool: str) -> None:
    started = beat = time.perf_counter()
    running, stall = asyncio.create_task(FixtureReader(fixture).run(tool)), 0.0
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
    fixture = busy_launch(holders, events)
    click.echo(f"{holders:,} holders, {len(fixture.events):,} events: {_peak_megabytes()} MB")
    for tool in ("token_risk", "token_report"):
        asyncio.run(_measure(fixture, tool))


if __name__ == "__main__":
    main()

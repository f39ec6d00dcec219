"""`python -m evals.launches`: precision and recall on synthetic launches."""

import asyncio

import click

from evals.launches.score import score


@click.command()
@click.option("--first", default=100_000, help="The first seed. Those under 1,000 were tuned on.")
@click.option("--launches", default=1_000)
def main(first: int, launches: int) -> None:
    click.echo(f"{launches:,} synthetic launches from seed {first:,}")
    for question, tally in asyncio.run(score(range(first, first + launches))).items():
        click.echo(
            f"{question:24} precision {tally.precision:.3f}  recall {tally.recall:.3f}  "
            f"found {tally.found}  false alarms {len(tally.false_alarms)}  "
            f"missed {tally.missed.total()} ({tally.wrongly_cleared} of them as clear)  "
            f"unknown {tally.unknown}"
        )
        if tally.missed:
            click.echo(f"{'':24} missed: {dict(tally.missed.most_common())}")
        if tally.false_alarms:
            click.echo(f"{'':24} false alarms at seeds {tally.false_alarms[:10]}")


main()

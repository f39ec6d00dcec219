"""python -m evals.chat --help"""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from contextlib import ExitStack, suppress
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import TextIO

import click

from evals.chat.fixture import ChatFixture
from evals.chat.questions import OWN_QUESTIONS, load_questions
from evals.chat.report import progress, table
from evals.chat.runner import MODELS, Contender, Run, run_all
from tick.config.settings import ConfigError, Environment

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("only", nargs=-1)
@click.option(
    "--model",
    "models",
    type=click.Choice(MODELS),
    multiple=True,
    help="api is the model that ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL and TICK_MODEL name. "
    "Default: narrator and scripted, and api if either of the first two is set.",
)
@click.option(
    "--prompt",
    "prompts",
    type=_FILE,
    multiple=True,
    help="A system prompt in place of tick/prompts/system.txt. Give two to compare them.",
)
@click.option("--questions", "file", type=_FILE, help="Your own, laid out as questions.toml is.")
@click.option("--live", is_flag=True, help="Read the configured chains, not the sandboxes.")
@click.option("--runs", type=click.IntRange(1), default=3, show_default=True)
@click.option(
    "--model-seconds", type=click.FloatRange(0, min_open=True), help="Time allowed a model request."
)
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="Default: build/evals/TIME.jsonl"
)
@click.option("--show", is_flag=True, help="Print each answer.")
def main(
    only: tuple[str, ...],
    models: tuple[str, ...],
    prompts: tuple[Path, ...],
    file: Path | None,
    live: bool,
    runs: int,
    model_seconds: float | None,
    out: Path | None,
    show: bool,
) -> None:
    """Asks Tick each question and audits the answers. ONLY picks groups or ids: `wallet`,
    `token.honeypot`, `'*.drain*'`. Exits with 1 if any answer had a fault."""
    if live and not file:
        raise click.UsageError("--live needs --questions: Tick's own are about planted tokens.")
    contenders = _contenders(models, prompts)
    out = out or Path(f"build/evals/{datetime.now(UTC):%Y%m%d-%H%M%S}.jsonl")
    out.parent.mkdir(parents=True, exist_ok=True)
    # No result is reused, so that each run takes the time of a first asking.
    limits = {"cache_seconds": 0.0} | ({"model_seconds": model_seconds} if model_seconds else {})
    done: dict[str, list[Run]] = {}
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        config = None
        try:
            questions = load_questions(file or OWN_QUESTIONS, only)
            if not live:
                fixture = ChatFixture(stack)
                questions = [question.filled(fixture.address_of) for question in questions]
                config = fixture.config()
        except ValueError as error:
            raise click.UsageError(f"Bad questions: {error}") from None
        saved = stack.enter_context(out.open("w", encoding="utf-8"))
        for contender in contenders:
            each = run_all(contender, questions, config, runs=runs, limits=limits)
            try:
                asyncio.run(_keep(each, done, saved, show))
            except ConfigError as error:
                raise click.ClickException(str(error)) from None
    if not done:
        raise click.ClickException("No question was asked.")
    click.echo(f"\n{table(done)}\n\nEvery call, result and reply is in {out}.")
    sys.exit(any(run.marks.faults for kept in done.values() for run in kept))


def _contenders(models: tuple[str, ...], prompts: tuple[Path, ...]) -> list[Contender]:
    environment = Environment()
    if "api" in models and not environment.has_model:
        raise click.UsageError("--model api needs ANTHROPIC_API_KEY or ANTHROPIC_BASE_URL.")
    contenders = []
    for model in dict.fromkeys(models) or MODELS[: 3 if environment.has_model else 2]:
        name = environment.tick_model if model == "api" else model
        own = [Contender(f"{name} {p}", model, p.read_text("utf-8-sig")) for p in prompts]
        contenders += own if own and model != "narrator" else [Contender(name, model)]
    return contenders


async def _keep(
    runs: AsyncIterator[Run], done: dict[str, list[Run]], saved: TextIO, show: bool
) -> None:
    async for run in runs:
        done.setdefault(run.contender, []).append(run)
        print(json.dumps(asdict(run)), file=saved, flush=True)
        click.echo(progress(run, with_answers=show))


if __name__ == "__main__":
    main()

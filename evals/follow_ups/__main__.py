"""Asks each follow-up after a clean token's or wallet's check, and grades what Tick took it for.

Usage: python -m evals.follow_ups [--show] [FILE]"""

import asyncio
import json
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from evals.chat.fixture import ChatFixture
from tick.agent.agent import open_agent
from tick.agent.routing.intents import UNSURE, intent_named
from tick.agent.routing.route import Route, RouteKind
from tick.config.settings import load_settings
from tick.domain.answer import Answer
from tick.domain.stamp import GREEN
from tick.prompts import phrase
from tick.store.store import IN_MEMORY

# The labels that an intent's answer covers, where that is not just the label of the same name.
_COVERS = {
    **dict.fromkeys(("safe", "scam", "my_wallet"), ("is_safe",)),
    **dict.fromkeys(("mint", "restrict", "seize", "upgrade"), ("powers",)),
    **dict.fromkeys(("define", "stamps"), ("explain_term",)),
    **dict.fromkeys(("why", "unchecked"), ("why_stamp",)),
    **dict.fromkeys(("thanks", "remark", "help"), ("aside",)),
    **dict.fromkeys(("events", "trace", "funders"), ("flows",)),
    "rug": ("powers", "liquidity", "dev"),
    "holders": ("holders", "holder_count"),
    **dict.fromkeys(("dev_wallets", "dev_proceeds"), ("dev",)),
    "report": ("full_report",),
    "advice": ("should_buy",),
    "changed": ("recheck",),
    "hacked": ("drain",),
    "pnl": ("holdings",),
}
_MAY_BE_GREEN = {"is_safe", "recheck", "full_report", "compare"}


def grade(route: Route, answer: Answer, asks: set[str]) -> tuple[str, str]:
    """Return "answered", "declined" or "wrong", and what the message was taken for. Asking back
    and offering choices are "declined". An unearned green stamp is always wrong."""
    intent = route.intent()
    taken = {label for name in (intent.name, *intent.also) for label in _COVERS.get(name, [name])}
    taken |= {"recheck"} if route.fresh else set()
    if answer.stamp in GREEN and not asks & _MAY_BE_GREEN:
        return "wrong", f"{intent.name}, green"
    if route.kind is RouteKind.UNCLEAR:
        is_right = "other_subject" in asks or ("compare" in asks and bool(route.about))
        return "answered" if is_right else "declined", "a subject that is not known"
    has_no_answer = intent.name in ("off_topic", "define") and route.reply == intent.reply
    has_no_answer &= "off_topic" not in asks
    has_no_answer |= phrase("not_read") in answer.say
    if intent is UNSURE or has_no_answer or route.reply == intent_named("sum").reply:
        return "declined", intent.name
    return "answered" if taken & asks else "wrong", intent.name


async def _run(cases: list[dict[str, Any]], fixture: ChatFixture, show: int) -> Counter[str]:
    subjects = {"token": fixture.address_of("organic"), "wallet": fixture.address_of("saver")}
    no_model = {"anthropic_api_key": None, "anthropic_base_url": None}
    counts = Counter[str]()
    async with open_agent(
        load_settings(fixture.config(), tick_store=IN_MEMORY, **no_model)
    ) as tick:
        first = {kind: await tick.run_turn(await tick.accept(a)) for kind, a in subjects.items()}
        for case in cases:
            question = await tick.accept(case["text"], after=first[case["context"]])
            turn = await tick.run_turn(question)
            outcome, taken = grade(question.route, turn.answer, set(case["asks"]))
            counts[outcome] += 1
            if show > (outcome == "answered"):
                click.echo(f"{outcome}: {case['text']!r} {case['asks']} was taken for {taken}")
                click.echo(
                    f"  {turn.answer.stamp or ''} {turn.answer.say}\n" * (show > 1), nl=False
                )
    return counts


@click.command()
@click.argument("file", type=Path, default=Path(__file__).with_name("follow-ups.jsonl"))
@click.option(
    "--show", count=True, help="List those not answered. Given twice, print every answer."
)
def main(file: Path, show: int) -> None:
    cases = [json.loads(line) for line in file.read_text("utf-8").splitlines()]
    with ExitStack() as stack:
        counts = asyncio.run(_run(cases, ChatFixture(stack), show))
    for outcome in ("answered", "declined", "wrong"):
        click.echo(f"{outcome}: {counts[outcome]} of {len(cases)}")


if __name__ == "__main__":
    main()

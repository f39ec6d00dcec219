"""`tick watch`: keeps watches in the store, and prints their alerts."""

from collections.abc import Sequence

import click

from tick.cli.report import styled_stamp, wrapped
from tick.config.settings import Settings
from tick.domain import display
from tick.domain.errors import InputError
from tick.domain.watch import Alert
from tick.pasted.addresses import one_address
from tick.pasted.lists import Entry
from tick.tools.runtime import open_tools
from tick.watch.runtime import open_watches
from tick.watch.watches import Watches
from tick.watch.wording import describe, name_of, title_of


async def watch_all(
    settings: Settings, entries: Sequence[Entry], chain: str | None, *, as_json: bool
) -> bool:
    """Watch the entries, or else all that earlier runs watched, until the watches end.

    A bad entry is named and stops no other. Return whether there was none."""
    async with open_tools(settings) as tools, open_watches(tools) as watches:
        start, started = watches.starter(None, "terminal"), list[str]()
        for entry in entries:
            try:
                started.append((await start(_subject(entry), entry.chain or chain)).id)
            except InputError as error:
                click.echo(f"Error in {entry.place}: {error}", err=True)
        own = [w for w in await watches.sent_to("terminal") if not entries or w.id in started]
        if not (own or entries):
            raise InputError("no_watches", "Give the address of a token or a wallet to watch.")
        for watch in [await watches.get(each.id) for each in own]:
            click.echo(f"{styled_stamp(watch.stamp)}  {describe(watch)}", err=True)
        printed = {each.delivered for each in own if each.delivered}
        async for alert, _ in watches.stream([each.id for each in own], printed):
            click.echo(alert.model_dump_json() if as_json else _as_text(alert))
            await watches.note_delivered(alert)
    return len(started) == len(entries)


async def stop_all(settings: Settings, entries: Sequence[Entry]) -> None:
    """Stop this command's watches of the entries, or else all of them."""
    async with open_tools(settings) as tools:
        watches, asked = Watches(tools), {one_address(_subject(each)).address for each in entries}
        own = await watches.sent_to("terminal")
        if missing := asked - {watch.subject.address for watch in own}:
            raise InputError("unknown_watch", f"Not watched: {', '.join(sorted(missing))}.")
        for watch in own:
            if not asked or watch.subject.address in asked:
                await watches.delete(watch.id)
                click.echo(f"Stopped: {name_of(watch.subject)}.", err=True)


def _subject(entry: Entry) -> str:
    if isinstance(entry.subject, InputError):
        raise entry.subject
    if not isinstance(entry.subject, str):
        raise InputError("wrong_kind", "Only a token or a wallet can be watched.")
    return entry.subject


def _as_text(alert: Alert) -> str:
    title = f"{click.style(title_of(alert), bold=True)}  {display.moment(alert.at)}"
    receipt = [f"Receipt: {alert.receipt}"] if alert.receipt else []
    return "\n".join([title, wrapped(alert.summary), *receipt, ""])

"""One finding of `tick doctor`, and how it is printed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import click

from tick.cli.report import wrapped
from tick.domain.unread import RETRY, Unread

State = Literal["ok", "partly", "wrong", "failed", "no key"]
_COLOURS = {"ok": "green", "partly": "yellow", "wrong": "red", "failed": "red"}
_STATE_WIDTH = 8


@dataclass(frozen=True)
class Diagnosis:
    state: State
    name: str
    summary: str = ""
    details: Sequence[str] = ()

    def print(self) -> None:
        state = click.style(self.state.ljust(_STATE_WIDTH), fg=_COLOURS.get(self.state))
        line = ": ".join(filter(None, [self.name, self.summary]))
        click.echo(state + wrapped(line, _STATE_WIDTH).lstrip())
        for detail in self.details:
            click.echo("- ".rjust(_STATE_WIDTH + 2) + wrapped(detail, _STATE_WIDTH + 2).lstrip())


def outage(unread: Unread, setting: str) -> str:
    """Where nothing at all was read, a setting is a likelier cause than bad luck."""
    remedy = f"Check the network and {setting}." if unread.remedy == RETRY else unread.remedy
    return f"{unread.cause}. {remedy}"

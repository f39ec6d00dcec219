"""`tick check`: one address or many."""

import asyncio
import json
import sys
from collections.abc import Sequence

import click

from tick.cli.report import print_result
from tick.config.settings import Settings
from tick.domain.errors import InputError
from tick.domain.result import ToolResult
from tick.domain.stamp import Stamp
from tick.pasted.addresses import PastedAddress, find_addresses
from tick.pasted.secrets import find_secret
from tick.tools.toolbox import Toolbox

LOOKS_OK, WARNED, ERROR, NOT_YET = range(4)
_EXIT_CODES = {Stamp.LOOKS_OK: LOOKS_OK, Stamp.CAREFUL: WARNED, Stamp.FLAGGED: WARNED}
_WORST_FIRST = (ERROR, WARNED, NOT_YET, LOOKS_OK)
# More at once would only queue at an upstream's rate limit while their deadlines run.
_AT_ONCE = 2


def parse_list(text: str) -> list[str]:
    """Split a list into entries, one or more a line, skipping headings and comments."""
    entries = []
    for number, line in enumerate(text.splitlines(), 1):
        pasted = find_addresses(line)
        if len(pasted.addresses) > 1 and not pasted.problems and not find_secret(line):
            entries += _split_entries(pasted.addresses) or [line]
        elif pasted.addresses or pasted.problems or find_secret(line):
            entries.append(line)
        # A line that is skipped in silence would pass for checked.
        elif any(map(str.isalnum, line)) and not line.lstrip().startswith("#"):
            if entries:
                entries.append(line)
            else:
                click.echo(f"Line {number} holds no address: taken as a heading.", err=True)
    return entries


def _split_entries(addresses: tuple[PastedAddress, ...]) -> list[str]:
    """Write each address as an entry with its chain.

    Return nothing if one would not parse back the same, so that the line is refused and no token is
    checked on the wrong chain."""
    entries = []
    for each in addresses:
        chain = f"eip155:{each.chain}" if each.chain and each.chain.isdigit() else each.chain
        entries.append(f"{chain}:{each.address}" if chain else each.address)
    return entries if find_addresses(" ".join(entries)).addresses == addresses else []


async def check_all(
    settings: Settings, entries: Sequence[str], chain: str | None, *, as_json: bool
) -> int:
    """Check the entries, print them in the order given, and return the worst exit code."""
    slots = asyncio.Semaphore(_AT_ONCE)

    async def check(toolbox: Toolbox, entry: str) -> ToolResult | InputError:
        async with slots:
            try:
                return await toolbox.run(
                    "token_risk", {"address": entry, "chain": chain}, _show_early_result
                )
            except InputError as error:
                return error

    codes = set()
    async with Toolbox(settings) as toolbox:
        running = [asyncio.create_task(check(toolbox, entry)) for entry in entries]
        try:
            for number, task in enumerate(running, 1):
                position = f" {number} of {len(entries)}" if len(entries) > 1 else ""
                _progress(f"Checking{position}…")
                outcome = await task
                _progress("")
                codes.add(_print(outcome, position, as_json=as_json))
        finally:
            # A task group would wrap a closed pipe's error, which would then be taken for a bug.
            for task in running:
                task.cancel()
    return min(codes, key=_WORST_FIRST.index)


def _print(outcome: ToolResult | InputError, position: str, *, as_json: bool) -> int:
    if isinstance(outcome, InputError):
        click.echo(f"Error{position}: {outcome}", err=True)
        if as_json:
            click.echo(json.dumps({"error": {"code": outcome.code, "message": str(outcome)}}))
        return ERROR
    if as_json:
        click.echo(outcome.model_dump_json())
    else:
        print_result(outcome, in_full=not position)
    return _EXIT_CODES.get(outcome.stamp or Stamp.NOT_YET, NOT_YET)


def _show_early_result(result: ToolResult) -> None:
    _progress(f"So far {result.stamp}. Reading holders and the launch…")


def _progress(line: str) -> None:
    if sys.stderr.isatty():
        click.echo(f"\r\x1b[K{line}", nl=False, err=True)

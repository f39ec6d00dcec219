"""The subcommands and their options."""

import asyncio
import io
import json
import logging
import os
import sys
from importlib.util import find_spec
from typing import Any

import click

from tick.cli.checking import ERROR, argument_entries, check_all
from tick.cli.report import print_answer
from tick.config.settings import ConfigError, load_settings
from tick.domain.answer import Answer
from tick.domain.errors import InputError
from tick.domain.result import ToolResult
from tick.pasted.lists import Entry, read_list
from tick.tools.declaration import parse_object
from tick.tools.toolbox import Toolbox

_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON and nothing else.")
_host_option = click.option("--host", default="127.0.0.1", show_default=True)
_port_option = click.option(
    "--port", default=8000, show_default=True, type=click.IntRange(0, 65535)
)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Exit with 2 on every failure, since 1 is a verdict."""
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except BrokenPipeError:
            # Python flushes once more as it exits, which would fail again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (InputError, ConfigError, OSError) as error:
            click.echo(f"Error: {error}", err=True)
        except KeyboardInterrupt:
            raise click.exceptions.Exit(130) from None
        except Exception:
            logging.exception("Tick failed")
        raise click.exceptions.Exit(ERROR)


@click.group(cls=_Commands)
@click.version_option(package_name="tick-agent")
def main() -> None:
    """Tick tells you whether a crypto token is dangerous."""
    # Redirected output would otherwise take the system's code page, which lacks most names.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")


@main.command()
@click.argument("addresses", nargs=-1, metavar="[ADDRESS_OR_LINK]...")
@click.option("--chain", help="A chain's name or id. Without it, Tick looks on every chain.")
@_json_option
@click.pass_context
def check(
    context: click.Context, addresses: tuple[str, ...], chain: str | None, as_json: bool
) -> None:
    """Check tokens, wallets, sites, sent transactions or a request to sign. With no argument,
    or -, read a list or a request from standard input.

    Exits with 0 for LOOKS OK, 1 for CAREFUL or FLAGGED, 2 for an error, and 3 for NOT YET or no
    stamp.
    """
    entries = _entries(addresses if addresses or sys.stdin.isatty() else ("-",))
    if not entries:
        raise click.UsageError("Give an address or a link to it.")
    context.exit(asyncio.run(check_all(load_settings(), entries, chain, as_json=as_json)))


@main.command()
@click.argument("addresses", nargs=-1, metavar="[ADDRESS_OR_LINK]...")
@click.option("--chain", help="A chain's name or id. Without it, Tick looks on every chain.")
@click.option("--stop", is_flag=True, help="Stop watching these addresses, or with none, all.")
@_json_option
@click.pass_context
def watch(
    context: click.Context, addresses: tuple[str, ...], chain: str | None, stop: bool, as_json: bool
) -> None:
    """Watch tokens and wallets, and print an alert when one gets worse. With -, read a list from
    standard input.

    With no address, go on with the earlier watches, and first print what was missed.
    """
    from tick.cli.watching import stop_all, watch_all

    if not (entries := _entries(addresses)) and addresses:
        raise click.UsageError("The list is empty.")
    if stop:
        asyncio.run(stop_all(load_settings(), entries))
    elif not asyncio.run(watch_all(load_settings(), entries, chain, as_json=as_json)):
        context.exit(ERROR)


@main.command()
@click.pass_context
def doctor(context: click.Context) -> None:
    """Run checks whose answers are known on each chain, and try the store, model and services.

    Exits with 0 if all work at least partly, 1 if any fails or is wrong, and 2 for an error.
    """
    from tick.cli.doctor import run_doctor

    context.exit(0 if asyncio.run(run_doctor(load_settings())) else 1)


@main.command()
@click.argument("words", nargs=-1, required=True, metavar="MESSAGE")
@click.option("--conversation", help="Follow up in an earlier conversation, by its id.")
@_json_option
def ask(words: tuple[str, ...], conversation: str | None, as_json: bool) -> None:
    """Ask a question, as in the chat."""
    answer = asyncio.run(_answer(" ".join(words), conversation))
    if as_json:
        click.echo(answer.model_dump_json())
    else:
        print_answer(answer)


@main.command()
@click.argument("name")
@click.argument("arguments", default="{}")
def tool(name: str, arguments: str) -> None:
    """Call the tool NAME with ARGUMENTS as JSON (or - for standard input)."""
    text = sys.stdin.buffer.read() if arguments == "-" else arguments
    click.echo(asyncio.run(_run_tool(name, parse_object(text))).model_dump_json(indent=2))


@main.command()
@_host_option
@_port_option
@click.option("--workers", default=1, show_default=True, type=click.IntRange(min=1))
def serve(host: str, port: int, workers: int) -> None:
    """Serve the chat page and the HTTP interface."""
    from tick.cli.serving import serve_configured

    serve_configured(host, port, workers)


@main.command()
@_host_option
@_port_option
def demo(host: str, port: int) -> None:
    """Serve the chat page on local test chains. Needs no key and no chain access."""
    from tick.cli.serving import serve_demo

    serve_demo(host, port)


@main.command()
def mcp() -> None:
    """Serve the tools over MCP on standard input and output."""
    from tick.server.mcp import over_stdio
    from tick.tools.runtime import open_tools

    async def run() -> None:
        async with open_tools(load_settings()) as tools:
            await over_stdio(tools)

    asyncio.run(run())


@main.command()
def telegram() -> None:
    """Run the Telegram bot whose token is in TELEGRAM_BOT_TOKEN."""
    if not all(map(find_spec, ("telebot", "aiohttp"))):
        raise ConfigError("The bot needs an extra: pip install 'tick-agent[telegram]'")
    from tick.cli.serving import serve_telegram

    serve_telegram()


def _entries(arguments: tuple[str, ...]) -> list[Entry]:
    """Return the entries of the arguments, where - stands for a list on standard input."""
    entries = argument_entries([each for each in arguments if each != "-"])
    if "-" in arguments:
        saved = sys.stdin.buffer.read()
        entries += read_list(saved.decode(json.detect_encoding(saved), errors="replace"))
    return entries


async def _run_tool(name: str, arguments: dict[str, Any]) -> ToolResult:
    async with Toolbox(load_settings()) as toolbox:
        return await toolbox.run(name, arguments)


async def _answer(message: str, conversation: str | None) -> Answer:
    from tick.agent.agent import open_agent

    async with open_agent(load_settings()) as agent:
        return await agent.answer(await agent.accept(message, conversation))

"""The `tick` command. Each subcommand imports what it needs, so that `check` starts fast."""

from tick.cli.commands import main

__all__ = ["main"]

"""The `tick` command. Each subcommand imports what it needs, so that `check` starts fast."""

import gc

# Imports make many objects and no garbage. The usual collections slow them by a tenth.
gc.set_threshold(50_000)

from tick.cli.commands import main  # noqa: E402

__all__ = ["main"]

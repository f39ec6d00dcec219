"""Every declared check, found by looking through this package."""

from functools import cache
from importlib import import_module
from pkgutil import walk_packages

import tick.checks
from tick.domain.check import CheckKind


@cache
def check_kinds() -> dict[str, CheckKind]:
    modules = walk_packages(tick.checks.__path__, "tick.checks.")
    return {
        value.id: value
        for module in modules
        for value in vars(import_module(module.name)).values()
        if isinstance(value, CheckKind)
    }

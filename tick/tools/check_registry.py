"""Every declared check, found in the features' `rules/NAME_check.py` files."""

from functools import cache
from importlib import import_module
from pathlib import Path

from tick.domain.check import CheckKind


@cache
def check_kinds() -> dict[str, CheckKind]:
    files = sorted(Path(__file__).parent.glob("*/rules/*_check.py"))
    modules = (f"tick.tools.{file.parent.parent.name}.rules.{file.stem}" for file in files)
    return {
        value.id: value
        for module in modules
        for value in vars(import_module(module)).values()
        if isinstance(value, CheckKind)
    }

"""Finds the checks in the features' `rules/NAME_check.py` files, so that no list names them."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from tick.domain.check import CheckKind
from tick.domain.figure import Figure
from tick.tools.shared.rules.declaration import Rule


@cache
def check_kinds(*features: str) -> dict[str, CheckKind]:
    """Return the checks of these features by id, or those of every feature if none is named."""
    return {each.id: each for each in _declared(features) if isinstance(each, CheckKind)}


@cache
def rules_for(tool: str, *features: str) -> tuple[Rule[Any], ...]:
    """Return the rules that `tool` runs, in order. Only the named features are imported."""
    rules = {each.kind.id: each for each in _declared(features) if isinstance(each, Rule)}
    chosen = (rule for rule in rules.values() if tool in rule.tools)
    return tuple(sorted(chosen, key=lambda rule: rule.order))


def threshold_figures(*features: str) -> dict[str, Figure]:
    """Return the thresholds of these features' checks as figures that an answer can cite."""
    kinds = check_kinds(*features).values()
    return {key: figure for kind in kinds for key, figure in kind.thresholds.items()}


def _declared(features: tuple[str, ...]) -> Iterator[object]:
    for feature in features or ("*",):
        for file in sorted(Path(__file__).parent.glob(f"{feature}/rules/*_check.py")):
            module = import_module(f"tick.tools.{file.parent.parent.name}.rules.{file.stem}")
            yield from vars(module).values()

"""Finds the checks in the features' `rules/NAME_check.py` files, so that no list names them."""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from tick.domain.check import CheckKind
from tick.domain.figure import Figure
from tick.tools.shared.rules.declaration import Rule

T = TypeVar("T")


@cache
def check_kinds(*features: str) -> dict[str, CheckKind]:
    """Return the checks of these features by id, or those of every feature if none is named."""
    return _by_id((each.id, each) for each in _declared(features) if isinstance(each, CheckKind))


@cache
def rules(*features: str) -> tuple[Rule[Any], ...]:
    """Return the rules of these features in order. Only the named features are imported."""
    found = _by_id((each.kind.id, each) for each in _declared(features) if isinstance(each, Rule))
    return tuple(sorted(found.values(), key=lambda rule: rule.order))


def rules_for(tool: str, *features: str) -> tuple[Rule[Any], ...]:
    """Return the rules of these features that `tool` runs, in order."""
    return tuple(rule for rule in rules(*features) if tool in rule.tools)


def threshold_figures(*features: str) -> dict[str, Figure]:
    """Return the thresholds of these features' checks as figures that an answer can cite."""
    kinds = check_kinds(*features).values()
    return {key: figure for kind in kinds for key, figure in kind.thresholds.items()}


def _declared(features: tuple[str, ...]) -> Iterator[object]:
    for feature in features or ("*",):
        for file in sorted(Path(__file__).parent.glob(f"{feature}/rules/*_check.py")):
            module = import_module(f"tick.tools.{file.parent.parent.name}.rules.{file.stem}")
            yield from vars(module).values()


def _by_id(declared: Iterable[tuple[str, T]]) -> dict[str, T]:
    """Refuse a repeated id, since the later check would silently replace the earlier one."""
    found: dict[str, T] = {}
    for check_id, each in declared:
        if found.setdefault(check_id, each) is not each:
            raise ValueError(f"Two checks are declared with the id {check_id!r}.")
    return found

"""The checks' thresholds as figures, so that an answer can say where a warning begins."""

from collections.abc import Sequence
from functools import cache

from tick.agent.ledger import Ledger, LedgerEntry, ToolRun, entries_under
from tick.domain.figure import Figure
from tick.domain.perp import EXCHANGE
from tick.tools.check_registry import threshold_figures


@cache
def thresholds() -> dict[str, dict[str, Figure]]:
    """By the kind of subject that they judge."""
    others = {
        "market": threshold_figures("markets"),
        "wallet": threshold_figures("wallet"),
        "seller": threshold_figures("x402"),
    }
    return {"token": threshold_figures("token", "launch"), **others}


def enter_thresholds(evidence: Sequence[ToolRun], ledger: Ledger) -> list[LedgerEntry]:
    """All become citable. Those that bear on the evidence are returned, to be shown to a model."""
    for entries in _entries().values():
        ledger.include(entries)
    subjects = (tool_run.result.subject for tool_run in evidence)
    kinds = {"market" if subject.chain == EXCHANGE else subject.kind for subject in subjects}
    kinds |= {"seller"} if "agent" in kinds else set()
    bearing = (entries for kind, entries in _entries().items() if kind in kinds or not kinds)
    return [entry for entries in bearing for entry in entries.values()]


@cache
def _entries() -> dict[str, dict[str, LedgerEntry]]:
    return {kind: entries_under("method", figures) for kind, figures in thresholds().items()}

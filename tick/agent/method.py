"""The checks' thresholds as figures, so that an answer can say where a warning begins."""

from collections.abc import Sequence
from functools import cache

from tick.agent.ledger import Ledger, LedgerEntry, ToolRun, keyed
from tick.domain.figure import METHOD, Figure
from tick.domain.perp import EXCHANGE
from tick.tools.check_registry import threshold_figures
from tick.tools.wallet.rules import misuse_levels as wallets
from tick.tools.wallet.rules.approval_risk import REAL_MONEY_USD


@cache
def thresholds() -> dict[str, dict[str, Figure]]:
    """By the kind of subject that they judge."""
    others = {
        "market": threshold_figures("markets"),
        "wallet": _of_wallets(),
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
    return {kind: keyed("method", figures) for kind, figures in thresholds().items()}


def _of_wallets() -> dict[str, Figure]:
    return {
        "real_money": Figure.usd("Value at which any approval counts", REAL_MONEY_USD, METHOD),
        "bait": Figure.usd("Largest payment that counts as bait", wallets.BAIT_USD, METHOD),
        "least_loss": Figure.usd("Smallest loss that is a drain", wallets.LEAST_LOSS_USD, METHOD),
        "least_history": Figure.duration("History needed to clear", wallets.LEAST_WINDOW, METHOD),
        "drain_span": Figure.duration("Span of a drain", wallets.BURST, METHOD),
        "sweep_delay": Figure.duration("Longest delay of a sweep", wallets.SWEEP_SECONDS, METHOD),
    }

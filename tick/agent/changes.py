"""What a second run of a tool decided differently."""

from tick.agent.verdict_history import Standing
from tick.domain.check import Check, Status

_MOST_TOLD = 3


def changes(standing: Standing) -> list[str]:
    if not (before := standing.replaced):
        return []
    now = next(f for f in standing.findings if f.result.tool == before.result.tool)
    earlier = {check.id: _outcome(check) for check in before.result.checks}
    changed = [
        f"{check.title} went from {earlier[check.id]} to {_outcome(check)}"
        for check in now.result.checks
        if earlier.get(check.id, _outcome(check)) != _outcome(check)
    ]
    if before.result.stamp != standing.stamp:
        changed.insert(0, f"the stamp went from {before.result.stamp} to {standing.stamp}")
    if len(changed) > _MOST_TOLD:
        changed[_MOST_TOLD:] = ["other checks changed too"]
    return changed


def _outcome(check: Check) -> str:
    return str(check.severity if check.status is Status.FOUND else check.status).replace("_", " ")

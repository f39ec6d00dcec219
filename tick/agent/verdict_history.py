"""Works out a subject's stamp over a conversation. Only a check that ran again lifts a warning."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from tick.agent.ledger import Ledger, ToolRun
from tick.domain.check import Check, Status
from tick.domain.figure import Subject
from tick.domain.stamp import GREEN, Stamp, stamp_of, worst

_MOST_TOLD = 3
_WORST_FIRST = [*Stamp, None]


@dataclass(frozen=True)
class SubjectVerdict:
    subject: Subject
    tool_runs: list[ToolRun]
    """This answer's results on the subject."""
    stamp: Stamp | None
    carried: list[tuple[ToolRun, Check]]
    """Warnings from other runs, which this answer's results did not decide again."""
    replaced: ToolRun | None
    """The previous run of the same tool, if this answer repeats one."""

    @property
    def warnings(self) -> list[tuple[ToolRun, Check]]:
        """The warnings of this answer and those carried over, worst first."""
        own = [(run, check) for run in self.tool_runs for check in run.result.warnings]
        by_id = {check.id: (run, check) for run, check in own + self.carried}
        return sorted(by_id.values(), key=lambda pair: pair[1].severity != "high")


def verdicts_of(shown: Sequence[ToolRun], ledger: Ledger) -> list[SubjectVerdict]:
    """Return a verdict for each subject that the answer is about, worst first."""
    subjects = dict.fromkeys(run.result.subject.identity for run in shown)
    groups = ([run for run in shown if run.result.subject.identity == each] for each in subjects)
    each = (_verdict(runs, ledger) for runs in groups)
    return sorted(each, key=lambda verdict: _WORST_FIRST.index(verdict.stamp))


def with_earned_stamps(
    each: Sequence[SubjectVerdict], cleared: Collection[ToolRun]
) -> list[SubjectVerdict]:
    """Take away each green stamp that was not earned. Beside a subject that has no stamp at all, it
    would be taken for that subject's too."""
    green = {run for run in cleared if run.result.stamp in GREEN}
    earned = [v for v in each if v.stamp and (v.stamp not in GREEN or green & {*v.tool_runs})]
    checked = {v.subject.address for v in each if v.subject.kind != "calculation"}
    is_whole = checked <= {v.subject.address for v in earned}
    kept = [v for v in earned if is_whole or v.stamp not in GREEN]
    return [v if v in kept else replace(v, stamp=None) for v in each]


def _verdict(own: list[ToolRun], ledger: Ledger) -> SubjectVerdict:
    own = sorted(own, key=lambda run: _WORST_FIRST.index(run.result.stamp))
    subject, size = own[0].result.subject, own[0].call.arguments.get("size_usd")
    runs = [r for r in ledger.tool_runs if r.result.stamp and _same(r.result.subject, subject)]
    # A warning about a trade of one size says nothing of another.
    runs = [run for run in runs if run.call.arguments.get("size_usd") in (None, size)]
    checks = ((run, c) for run in runs for c in run.result.checks if c.status != Status.UNKNOWN)
    decided = {(run.result.tool, check.id): (run, check) for run, check in checks}
    carried = [(run, c) for run, c in decided.values() if c.is_warning and run not in own]
    stamps = [*{run.result.tool: run.result.stamp for run in runs}.values()]
    # A warning that was not decided again weighs what it did in the run that found it.
    stamps += (stamp_of(subject, [c], run.result.unknown_core, complete=True) for run, c in carried)
    warned = {check.id for run in own for check in run.result.warnings}
    carried = [(run, check) for run, check in carried if check.id not in warned]
    fresh = {run.result.tool for run in own if not (run.earlier or size)}
    replaced = (run for run in reversed(runs) if run.earlier and run.result.tool in fresh)
    return SubjectVerdict(subject, own, worst(stamps), carried, next(replaced, None))


def _same(earlier: Subject, subject: Subject) -> bool:
    """Return whether two runs are about one subject. A run in which no chain answered knows only
    the address or the name that it was given."""
    if subject.chain is None:
        known = earlier.address if subject.address else earlier.name
        return earlier.kind == subject.kind and known == (subject.address or subject.name)
    return earlier.identity == subject.identity


def changes(verdict: SubjectVerdict) -> list[str]:
    if not (before := verdict.replaced):
        return []
    now = next(f for f in verdict.tool_runs if f.result.tool == before.result.tool)
    earlier = {check.id: _outcome(check) for check in before.result.checks}
    changed = [
        f"{check.title} went from {earlier[check.id]} to {_outcome(check)}"
        for check in now.result.checks
        if earlier.get(check.id, _outcome(check)) != _outcome(check)
    ]
    if verdict.stamp not in (before.result.stamp, None):
        changed.insert(0, f"the stamp went from {before.result.stamp} to {verdict.stamp}")
    return changed[:_MOST_TOLD] + ["other checks changed too"] * bool(changed[_MOST_TOLD:])


def _outcome(check: Check) -> str:
    return str(check.severity or check.status).replace("_", " ")

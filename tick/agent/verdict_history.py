"""A subject's stamp over a conversation: only a check that ran again can take a warning back."""

from collections.abc import Sequence
from dataclasses import dataclass

from tick.agent.ledger import Finding, Ledger
from tick.domain.check import Check, Status
from tick.domain.figure import Subject
from tick.domain.stamp import Stamp, stamp_of, worst

_WORST_FIRST = [*Stamp, None]


@dataclass(frozen=True)
class Standing:
    subject: Subject
    findings: list[Finding]
    """This answer's results on the subject."""
    stamp: Stamp | None
    carried: list[tuple[Finding, Check]]
    """Warnings from other runs, which this answer's results did not decide again."""
    replaced: Finding | None
    """The run before, where this answer repeats one."""

    @property
    def warnings(self) -> list[tuple[Finding, Check]]:
        """Worst first."""
        own = [(finding, check) for finding in self.findings for check in finding.result.warnings]
        by_id = {check.id: (finding, check) for finding, check in own + self.carried}
        return sorted(by_id.values(), key=lambda pair: pair[1].severity != "high")


def standings(shown: Sequence[Finding], ledger: Ledger) -> list[Standing]:
    """One for each subject that the answer is about, worst first."""
    by_subject: dict[object, list[Finding]] = {}
    for finding in shown:
        by_subject.setdefault(finding.result.subject.identity, []).append(finding)
    each = [_standing(findings, ledger) for findings in by_subject.values()]
    return sorted(each, key=lambda standing: _WORST_FIRST.index(standing.stamp))


def _standing(findings: list[Finding], ledger: Ledger) -> Standing:
    findings = sorted(findings, key=lambda finding: _WORST_FIRST.index(finding.result.stamp))
    subject = findings[0].result.subject
    runs = [
        run for run in ledger.findings if run.result.stamp and _same(run.result.subject, subject)
    ]
    latest_by_tool = {run.result.tool: run for run in runs}
    decided = {
        (run.result.tool, check.id): (run, check)
        for run in runs
        for check in run.result.checks
        if check.status is not Status.UNKNOWN
    }
    warned = {check.id for finding in findings for check in finding.result.warnings}
    standing = [(run, check) for run, check in decided.values() if check.is_warning]
    carried = [(run, check) for run, check in standing if run not in findings]
    stamps = [run.result.stamp for run in latest_by_tool.values()]
    # A warning that was not decided again weighs what it did in the run that found it.
    stamps += [
        stamp_of(subject, [check], run.result.unknown_core, complete=True) for run, check in carried
    ]
    fresh = [finding for finding in findings if not finding.earlier]
    repeated = (
        run
        for run in reversed(runs)
        if run.earlier and any(run.result.tool == finding.result.tool for finding in fresh)
    )
    return Standing(
        subject,
        findings,
        worst(stamps),
        [(run, check) for run, check in carried if check.id not in warned],
        next(repeated, None),
    )


def _same(earlier: Subject, subject: Subject) -> bool:
    """A run in which no chain answered knows only the address or the name that it was given."""
    if subject.chain is None:
        known = earlier.address if subject.address else earlier.name
        return earlier.kind == subject.kind and known == (subject.address or subject.name)
    return earlier.identity == subject.identity
